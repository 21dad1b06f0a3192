package dev.sluice.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Reads whole tables for tests. */
final class Tables {
    record Table(List<String> columns, List<String> rows) {
        List<String> column(String name) {
            return rows.stream()
                    .map(row -> Json.tree(row.getBytes(UTF_8)).get(name).asText())
                    .toList();
        }
    }

    private Tables() {}

    static Table read(String file) {
        return read(file.getBytes(UTF_8));
    }

    static Table read(byte[] file) {
        return read(file, TableOptions.NONE);
    }

    static Table read(byte[] file, TableOptions options) {
        try (TableReader table = TableReader.open(new ByteArrayInputStream(file), options)) {
            List<String> rows = new ArrayList<>();
            for (byte[] row = table.next(); row != null; row = table.next()) {
                rows.add(new String(row, UTF_8));
            }
            return new Table(table.columns(), rows);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static int count(InputStream file) throws IOException {
        try (TableReader table = TableReader.open(file, TableOptions.NONE)) {
            int rows = 0;
            while (table.next() != null) {
                rows++;
            }
            return rows;
        }
    }

    static byte[] fixture(String name) {
        try (InputStream file = Tables.class.getResourceAsStream("/tables/" + name)) {
            return file.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void assertRefused(ThrowingCallable call, int status, String... words) {
        ApiError error = catchThrowableOfType(ApiError.class, call);
        assertThat(error).isNotNull();
        assertThat(error.detail()).contains(words);
        assertThat(error.status()).isEqualTo(status);
    }
}
