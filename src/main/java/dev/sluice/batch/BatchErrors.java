package dev.sluice.batch;

import dev.sluice.model.Tenant;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.Objects;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@Schema(description = "What is wrong with the input of a failed batch.")
record BatchErrors(@Schema(constValue = "list") String object, List<BatchError> data) {
    record BatchError(
            String code,
            String message,
            @Nullable String param,
            @Nullable Long line) {
        static BatchError of(ApiError.Violation violation) {
            String usual = violation.field() == null ? "invalid_json_line" : "invalid_request";
            return new BatchError(
                    Objects.requireNonNullElse(violation.code(), usual),
                    Tenant.shownWithin(violation.message()),
                    violation.field(),
                    violation.line() == 0 ? null : violation.line());
        }
    }

    static byte[] of(List<ApiError.Violation> violations) {
        return Json.bytes(
                new BatchErrors("list", violations.stream().map(BatchError::of).toList()));
    }
}
