package dev.sluice.model;

import io.quarkus.runtime.annotations.RegisterForReflection;

/** An error for a caller of Anthropic's API. */
@RegisterForReflection
public record AnthropicError(String type, AnthropicErrorDetail error) {
    record AnthropicErrorDetail(String type, String message) {}

    public static AnthropicError of(int status, String message) {
        String type = switch (status) {
            case 401 -> "authentication_error";
            case 402 -> "billing_error";
            case 403 -> "permission_error";
            case 404 -> "not_found_error";
            case 413 -> "request_too_large";
            case 429 -> "rate_limit_error";
            case 504 -> "timeout_error";
            default -> status >= 500 ? "api_error" : "invalid_request_error";
        };
        return new AnthropicError("error", new AnthropicErrorDetail(type, message));
    }
}
