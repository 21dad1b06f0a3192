package dev.sluice.ops;

import io.quarkus.smallrye.openapi.OpenApiFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.OASFactory;
import org.eclipse.microprofile.openapi.OASFilter;
import org.eclipse.microprofile.openapi.models.Components;
import org.eclipse.microprofile.openapi.models.OpenAPI;
import org.eclipse.microprofile.openapi.models.Operation;
import org.eclipse.microprofile.openapi.models.parameters.Parameter;
import org.eclipse.microprofile.openapi.models.responses.APIResponses;

/**
 * Gives each operation its common errors, and what {@code META-INF/openapi.yaml} says of its input. Resources take
 * parameters as text and bodies as bytes, to word their own errors, so their signatures do not tell the types.
 */
@OpenApiFilter(stages = OpenApiFilter.RunStage.BUILD)
public final class OperationDefaults implements OASFilter {
    @Override
    public void filterOpenAPI(OpenAPI document) {
        document.getPaths()
                .getPathItems()
                .forEach((path, item) -> item.getOperations().values().forEach(operation -> {
                    if (!path.startsWith("/q/")) {
                        describeInput(path, operation, document.getComponents());
                        addErrors(path, operation);
                    }
                }));
    }

    /** A parameter's entry is the first there is of {@code operationId.name}, {@code v1.name} and {@code name}. */
    private static void describeInput(String path, Operation operation, Components shared) {
        String id = operation.getOperationId();
        List<Parameter> parameters = new ArrayList<>(Objects.requireNonNullElse(operation.getParameters(), List.of()));
        parameters.replaceAll(parameter -> Stream.of(id + ".", path.split("/", -1)[1] + ".", "")
                .map(prefix -> prefix + parameter.getName())
                .filter(key -> shared.getParameters().containsKey(key)
                        && shared.getParameters().get(key).getIn() == parameter.getIn())
                .findFirst()
                .map(key -> OASFactory.createParameter().ref(key))
                .orElse(parameter));
        operation.setRequestBody(
                shared.getRequestBodies().containsKey(id)
                        ? OASFactory.createRequestBody().ref(id)
                        : null);
        if (Spans.startsWork(path) && operation.getRequestBody() != null) {
            parameters.add(OASFactory.createParameter().ref("traceparent"));
        }
        operation.setParameters(parameters.isEmpty() ? null : parameters);
    }

    private static void addErrors(String path, Operation operation) {
        APIResponses responses = operation.getResponses();
        // SmallRye's "OK" beside a reference would hide the description that it refers to.
        responses.getAPIResponses().values().stream()
                .filter(response -> response.getRef() != null && "OK".equals(response.getDescription()))
                .forEach(response -> response.setDescription(null));
        BiConsumer<String, String> add = (status, name) ->
                responses.addAPIResponse(status, OASFactory.createAPIResponse().ref(name));
        if (operation.getOperationId().startsWith("relay")) {
            add.accept("429", "RateLimited");
            add.accept("default", "RelayError");
        } else if (path.startsWith("/v1/")) {
            add.accept("default", "OpenAiError");
        } else {
            if (operation.getParameters() != null || operation.getRequestBody() != null) {
                add.accept("400", "BadRequest");
            }
            if (path.contains("{")) {
                add.accept("404", "NotFound");
            }
            if (operation.getRequestBody() != null) {
                add.accept("413", "TooLarge");
            }
            add.accept("default", "Problem");
        }
    }
}
