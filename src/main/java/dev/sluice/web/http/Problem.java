package dev.sluice.web.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.support.ApiError;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "An error, as RFC 9457 has it.")
record Problem(
        @Schema(constValue = "about:blank") String type,
        String title,
        int status,
        String detail,

        @JsonInclude(NON_NULL) @Schema(description = "The first errors, where a field or a line is to blame.") @Nullable
        List<ProblemDetail> errors) {

    record ProblemDetail(
            @JsonInclude(NON_NULL) @Schema(minimum = "1") @Nullable
            Long line,

            @JsonInclude(NON_NULL) @Nullable String field,
            String detail) {}

    static Problem of(ApiError error) {
        List<ProblemDetail> details = error.violations().stream()
                .map(violation -> new ProblemDetail(
                        violation.line() > 0 ? violation.line() : null, violation.field(), violation.message()))
                .toList();
        return new Problem(
                "about:blank",
                HttpResponseStatus.valueOf(error.status()).reasonPhrase(),
                error.status(),
                error.detail(),
                details.isEmpty() ? null : details);
    }
}
