package dev.sluice.ops;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Answers;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The API's description. It is read for each call, so it takes no memory in between. */
@Path("/q/openapi")
public class OpenApiResource {
    @GET
    public RestResponse<byte[]> document(
            @RestQuery @Nullable String format, @RestHeader("Accept") @Nullable String accept) throws IOException {
        boolean json = format == null ? accept != null && accept.contains("json") : format.equalsIgnoreCase("json");
        if (format != null && !json && !format.equalsIgnoreCase("yaml")) {
            throw ApiError.badField("format", "must be yaml or json");
        }
        try (InputStream yaml = Objects.requireNonNull(OpenApiResource.class.getResourceAsStream("/openapi.yaml"))) {
            return json
                    ? Answers.json(200, Json.bytes(new YAMLMapper().readTree(yaml)))
                    : RestResponse.ok(yaml.readAllBytes(), "application/yaml");
        }
    }
}
