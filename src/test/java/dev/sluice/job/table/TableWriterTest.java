package dev.sluice.job.table;

import static dev.sluice.job.table.Tables.assertRefused;
import static dev.sluice.job.table.Tables.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TableWriterTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    @Test
    void csvHasAMarkCrlfAndExactValues() throws IOException {
        TableWriter csv = TableWriter.csv(List.of("名", "b", "c"), out);
        csv.write(Arrays.asList(text("a,\"b\"\nc"), null, json("null")));
        csv.write(List.of(json("-12345678901234567890.10"), json("true"), json("{\"k\":[1,2]}")));
        csv.finish();
        assertThat(out.toString(UTF_8).split("\r\n", -1))
                .containsExactly(
                        "\uFEFF名,b,c",
                        "\"a,\"\"b\"\"\nc\",,",
                        "-12345678901234567890.10,true,\"{\"\"k\"\":[1,2]}\"",
                        "");
    }

    @Test
    void csvKeepsFormulasAsTextAndNumbersAsTheyAre() throws IOException {
        List<String> formulas = List.of("=1+1", "+A1", "-2+3", "@SUM(A1)", "- a point", " =1", "\n=1", "\tx", "＝1");
        List<String> plain = List.of("-5", "-1,234.50", "+4930123", "-1e-3", "-7%", "-", "a=b", "007");
        writeColumn(TableWriter.csv(List.of("=name"), out), Stream.concat(formulas.stream(), plain.stream()));
        assertThat(read(out.toByteArray()).column("'=name"))
                .isEqualTo(Stream.concat(formulas.stream().map(formula -> "'" + formula), plain.stream())
                        .toList());
    }

    @Test
    void xlsxKeepsAnyTextExactly() throws IOException {
        List<String> texts = List.of(
                "=1+1",
                "007",
                " padded\t",
                "a\r\nb",
                "\0\1\u001B\uFFFF",
                "_x000D_",
                "_x005F_x0041_",
                "_x0041\r",
                "<&>\"'",
                "中文🙂",
                "x".repeat(32_767));
        writeColumn(TableWriter.xlsx(List.of("=name"), out), texts.stream());
        assertThat(read(out.toByteArray()).column("=name")).isEqualTo(texts);
        assertThat(sheet()).doesNotContain("<f>").contains("xml:space=\"preserve\"> padded");
    }

    @Test
    void xlsxHasNumbersOnlyWhereTheyStayExact() throws IOException {
        List<String> values = List.of("-2.5", "999999999999999", "9007199254740993", "0.1234567890123456", "1e999");
        TableWriter xlsx = TableWriter.xlsx(List.of("n", "yes"), out);
        for (String value : values) {
            xlsx.write(List.of(json(value), json("true")));
        }
        xlsx.finish();
        assertThat(read(out.toByteArray()).column("n")).isEqualTo(values);
        assertThat(sheet())
                .contains("<v>-2.5</v>", "<v>999999999999999</v>", "<t>9007199254740993</t>", "t=\"b\"><v>1</v>");
    }

    @Test
    void aCellThatIsCutSaysSo() throws IOException {
        writeColumn(TableWriter.xlsx(List.of("a"), out), Stream.of("🙂".repeat(20_000), "x" + "🙂".repeat(20_000)));
        assertThat(read(out.toByteArray()).column("a"))
                .hasSize(2)
                .allSatisfy(cell -> assertThat(cell)
                        .startsWith("[Cut to fit this cell. CSV and JSON Lines have all 40,00")
                        .endsWith("🙂")
                        .hasSizeBetween(32_766, 32_767));
    }

    @Test
    void aSheetsSizeIsNeverPassed() throws IOException {
        assertRefused(() -> TableWriter.xlsx(Collections.nCopies(16_385, "a"), out), 400, "16,384 columns");
        assertThat(out.size()).isZero();
        TableWriter xlsx = TableWriter.xlsx(List.of(), OutputStream.nullOutputStream());
        for (int row = 1; row < 1_048_576; row++) {
            xlsx.write(List.of());
        }
        assertRefused(() -> xlsx.write(List.of()), 400, "1,048,576 rows");
    }

    @Test
    void xlsxIsSentWhileItIsWritten() throws IOException {
        List<String> texts =
                new Random(1).longs(30_000).mapToObj(Long::toString).toList();
        TableWriter xlsx = TableWriter.xlsx(List.of("a"), out);
        for (String text : texts) {
            xlsx.write(List.of(text(text)));
        }
        int early = out.size();
        xlsx.finish();
        assertThat(early).isGreaterThan(out.size() / 2);
        assertThat(read(out.toByteArray()).column("a")).isEqualTo(texts);
    }

    private String sheet() throws IOException {
        return Workbooks.unzip(out.toByteArray()).get("xl/worksheets/sheet1.xml");
    }

    private static void writeColumn(TableWriter table, Stream<String> texts) throws IOException {
        for (String text : texts.toList()) {
            table.write(List.of(text(text)));
        }
        table.finish();
    }

    private static byte[] text(String text) {
        return Json.write(json -> json.writeString(text));
    }

    private static byte[] json(String value) {
        return value.getBytes(UTF_8);
    }
}
