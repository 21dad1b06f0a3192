package dev.sluice.job.table;

import static dev.sluice.job.table.Tables.fixture;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.job.table.Tables.Table;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whatever the bytes, the reader gives well-formed rows, a 400 or a 413. {@code -Dfuzz.scale} lengthens the run. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TableFuzzTest {
    private static final int SCALE = Integer.getInteger("fuzz.scale", 1);
    private static final List<String> PIECES = List.of(
            "\"",
            ",",
            ";",
            "\t",
            "|",
            "\n",
            "\r",
            " ",
            "\0",
            "\u00FF",
            "{",
            "}",
            "[",
            "]",
            ":",
            "\\",
            "\\ud800",
            "sep=",
            "<",
            ">",
            "/",
            "&",
            "&#0;",
            "-1",
            "99999999999",
            "1e999",
            "_x",
            "<row>",
            "<c/>",
            "PK\5\6");

    private final Random random = new Random(12);

    @Test
    void text() {
        String json = "{\"a\": [1, {\"b\": \"c\\\"\"}], \"D\": -1.5e3}";
        List<byte[]> files = List.of(
                fixture("tickets.csv"),
                "sep=;\na;b\n1;\"2\"\n".getBytes(UTF_8),
                "a\tb\r\n1\t2\r\n".getBytes(UTF_16),
                "a\nb\n".getBytes(UTF_8),
                (json + "\n" + json).getBytes(UTF_8),
                ("[" + json + ",\n" + json + "]").getBytes(UTF_8));
        fuzz(2000, () -> mutated(pick(files)));
    }

    @Test
    void archives() {
        byte[] file = fixture("tickets.xlsx");
        fuzz(400, () -> {
            byte[] changed = file.clone();
            // Half of the changes fall on the directory.
            int within = random.nextBoolean() ? file.length : 700;
            changed[file.length - 1 - random.nextInt(within)] = (byte) random.nextInt();
            return changed;
        });
    }

    @Test
    void workbooksXml() throws IOException {
        Map<String, String> parts = Workbooks.unzip(fixture("tickets.xlsx"));
        List<String> names = List.copyOf(parts.keySet());
        fuzz(500, () -> {
            Map<String, String> changed = new LinkedHashMap<>(parts);
            changed.compute(pick(names), (name, xml) -> new String(mutated(xml.getBytes(UTF_8)), UTF_8));
            return Workbooks.zip(changed);
        });
    }

    private void fuzz(int rounds, Supplier<byte[]> files) {
        int refused = 0;
        for (int round = 0; round < rounds * SCALE; round++) {
            var options = TableOptions.parse(null, null, null, random.nextInt(8) == 0 ? "2" : null);
            try {
                Table table = Tables.read(files.get(), options);
                table.rows()
                        .forEach(
                                row -> assertThat(Json.tree(row.getBytes(UTF_8)).fieldNames())
                                        .toIterable()
                                        .isSubsetOf(table.columns()));
            } catch (ApiError error) {
                assertThat(error.status()).isIn(400, 413);
                refused++;
            }
        }
        assertThat(refused).isStrictlyBetween(0, rounds * SCALE);
    }

    private byte[] mutated(byte[] file) {
        var text = new StringBuilder(new String(file, ISO_8859_1));
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(text.length() + 1);
            int end = Math.min(text.length(), at + random.nextInt(4));
            switch (random.nextInt(8)) {
                case 0 -> text.setLength(at);
                case 1 -> text.delete(at, end);
                case 2 -> text.insert(at, text.substring(random.nextInt(at + 1), at));
                default -> text.replace(at, end, pick(PIECES));
            }
        }
        return text.toString().getBytes(ISO_8859_1);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
