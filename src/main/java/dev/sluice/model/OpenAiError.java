package dev.sluice.model;

import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@Schema(description = "An error under `/v1`.")
@RegisterForReflection
public record OpenAiError(OpenAiErrorDetail error) {
    record OpenAiErrorDetail(
            String message,
            String type,
            @Nullable String param,
            @Nullable String code) {}

    public static OpenAiError of(String message, String type, @Nullable String param, @Nullable String code) {
        return new OpenAiError(new OpenAiErrorDetail(message, type, param, code));
    }
}
