package dev.sluice.job.table;

import static dev.sluice.job.table.Tables.assertRefused;
import static dev.sluice.job.table.Tables.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.job.table.Tables.Table;
import java.util.List;
import org.junit.jupiter.api.Test;

class JsonReadingTest {
    @Test
    void valuesKeepTheirTypesAndDigits() {
        String row =
                "{\"n\":12345678901234567890.10,\"e\":1e999,\"z\":-0.0,\"t\":\"a \\\"b\\\\\",\"o\":{\"K\":[1,\"x\",null]}}";
        assertThat(read(row.replace(",", " ,\n  ").replace(":", " : ")).rows()).containsExactly(row);
    }

    @Test
    void columnsAreTheUnionOfKeysInAnyCase() {
        var table = new Table(List.of("Id", "note"), List.of("{\"Id\":1}", "{\"note\":\"好\",\"Id\":2}", "{}"));
        String lines = "{\"Id\": 1}\r\n\r\n{\" note\": \"好\", \"ID \": 2}\r\n{}";
        assertThat(read(lines)).isEqualTo(table);
        assertThat(read(lines.getBytes(UTF_16))).isEqualTo(table);
        assertThat(read("\uFEFF [\n {\"Id\": 1},\n {\"note\": \"好\",\n  \"id\": 2}, {}\n]\n"))
                .isEqualTo(table);
        assertThat(read("[]").rows()).isEmpty();
    }

    @Test
    void faultsNameTheirLine() {
        assertRefused(() -> read("{\"a\":1}\n{\"a\":1,\"A\":2}"), 400, "Line 2:", "Two columns");
        assertRefused(() -> read("{\"a\":1}\n\n{\"a\":NaN}"), 400, "Line 3:", "Not valid JSON");
        assertRefused(() -> read("[{\"a\":1},\"text\"]"), 400, "must be a JSON object", "item 2");
        assertRefused(() -> read("// from May\n{\"a\":1}"), 400, "Line 1:", "Not valid JSON");
        assertRefused(() -> read("[1, 2]"), 400, "must be a JSON object");
        assertRefused(() -> read("[{\"a\":1},\n{\"a\":2}"), 400, "never closed");
        assertRefused(() -> read("{\"a\":1}\n{\"a\":\"é\"}".getBytes(ISO_8859_1)), 400, "Line 2:", "?charset=");
        assertRefused(() -> read("{\"a\":\"" + "x".repeat(21 << 20) + "\"}"), 413, "A row", "20 MB");
    }
}
