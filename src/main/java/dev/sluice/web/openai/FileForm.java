package dev.sluice.web.openai;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.batch.BatchSpecParser;
import dev.sluice.batch.FileSink;
import dev.sluice.intake.TaskLoader;
import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.RequestBody;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jboss.resteasy.reactive.common.headers.HeaderUtil;
import org.jboss.resteasy.reactive.common.util.CaseInsensitiveMap;
import org.jboss.resteasy.reactive.server.core.multipart.MultipartParser;
import org.jspecify.annotations.Nullable;

/**
 * Reads the form of {@code POST /v1/files}, passing the file on as it arrives. Quarkus's own form handling would put
 * it on a disk, or in memory if it has no file name, as with the Java SDK.
 */
final class FileForm implements MultipartParser.PartHandler {
    /** For the other fields, and the headers of all. */
    static final int OVERHEAD_BYTES = 256 << 10;

    private static final Pattern BOUNDARY =
            Pattern.compile("multipart/form-data.*;\\s*boundary=\"?([^\";]{1,70}).*", Pattern.CASE_INSENSITIVE);
    private static final int PART_BYTES = 256 << 10;
    private static final String FILE = "file";

    private final FileSink sink;
    private final Map<String, String> fields = new HashMap<>();
    private final ByteArrayOutputStream value = new ByteArrayOutputStream();
    private String field = "";
    private @Nullable String filename;
    private long fileBytes;

    private FileForm(FileSink sink) {
        this.sink = sink;
    }

    static byte[] boundary(@Nullable String contentType) {
        Matcher boundary = BOUNDARY.matcher(String.valueOf(contentType));
        if (!boundary.matches()) {
            throw new ApiError(400, "A file must be sent as multipart/form-data, with the fields file and purpose.");
        }
        return boundary.group(1).strip().getBytes(UTF_8);
    }

    static StoredFile store(Store store, Tenant tenant, InputStream body, byte[] boundary) throws IOException {
        try (var sink = new FileSink(store)) {
            var form = new FileForm(sink);
            form.read(body, boundary);
            return store.write(form.finish(tenant)).await().indefinitely();
        }
    }

    private void read(InputStream body, byte[] boundary) throws IOException {
        MultipartParser.ParseState parser = MultipartParser.beginParse(this, boundary, UTF_8.name());
        byte[] buffer = new byte[64 << 10];
        long total = 0;
        for (int read = body.read(buffer); read >= 0; read = body.read(buffer)) {
            try {
                parser.parse(ByteBuffer.wrap(buffer, 0, read));
            } catch (IOException e) {
                throw new ApiError(400, "The body is not well-formed multipart/form-data.");
            }
            total += read;
            if (total - fileBytes > OVERHEAD_BYTES) {
                throw RequestBody.tooLarge(OVERHEAD_BYTES, "Besides the field named file, a form");
            }
        }
        if (!parser.isComplete()) {
            throw new ApiError(400, "The form ends before its closing boundary.");
        }
    }

    @Override
    public void beginPart(CaseInsensitiveMap<String> headers) {
        String disposition = String.valueOf(headers.getFirst("Content-Disposition"));
        field = String.valueOf(HeaderUtil.extractQuotedValueFromHeader(disposition, "name"));
        if (field.equals(FILE)) {
            if (filename != null) {
                throw ApiError.badField(FILE, "must be sent once");
            }
            filename = Objects.requireNonNullElse(
                    HeaderUtil.extractQuotedValueFromHeader(disposition, "filename"), "upload.jsonl");
        }
    }

    @Override
    public void data(ByteBuffer data) {
        int length = data.remaining();
        value.write(data.array(), data.arrayOffset() + data.position(), length);
        data.position(data.limit());
        if (field.equals(FILE)) {
            fileBytes += length;
            if (fileBytes > TaskLoader.MAX_BYTES) {
                throw RequestBody.tooLarge(TaskLoader.MAX_BYTES, "A file");
            }
            if (value.size() >= PART_BYTES) {
                endPart();
            }
        }
    }

    @Override
    public void endPart() {
        if (!field.equals(FILE)) {
            fields.put(field, value.toString(UTF_8));
        } else if (value.size() > 0) {
            sink.add(0, value.toByteArray());
        }
        value.reset();
    }

    private Function<Tx, StoredFile> finish(Tenant tenant) {
        if (filename == null || fileBytes == 0) {
            throw ApiError.badField(FILE, filename == null ? "is required" : "is empty");
        }
        if (!"batch".equals(fields.get("purpose"))) {
            throw ApiError.badField("purpose", "must be batch: Sluice keeps files for batches only");
        }
        return sink.finish(
                tenant,
                filename,
                "batch",
                BatchSpecParser.keepMs(
                        "expires_after", fields.get("expires_after[anchor]"), fields.get("expires_after[seconds]")));
    }
}
