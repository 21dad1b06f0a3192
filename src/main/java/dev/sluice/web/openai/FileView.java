package dev.sluice.web.openai;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.model.Tenant;
import dev.sluice.store.batches.FileTable.StoredFile;
import io.quarkus.runtime.annotations.RegisterForReflection;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@RegisterForReflection
@JsonNaming(SnakeCaseStrategy.class)
@Schema(description = "Its times are seconds since 1970.")
public record FileView(
        String id,
        @Schema(constValue = "file") String object,
        long bytes,
        long createdAt,
        @Nullable Long expiresAt,
        String filename,
        @Schema(enumeration = {"batch", "batch_output"}) String purpose,
        @Schema(constValue = "processed") String status) {
    static FileView of(StoredFile file) {
        return new FileView(
                Tenant.shown(file.id()),
                "file",
                file.bytes(),
                file.createdAt() / 1000,
                BatchView.seconds(file.expiresAt()),
                file.filename(),
                file.purpose(),
                "processed");
    }
}
