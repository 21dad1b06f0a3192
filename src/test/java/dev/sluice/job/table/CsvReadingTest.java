package dev.sluice.job.table;

import static dev.sluice.job.table.Tables.assertRefused;
import static dev.sluice.job.table.Tables.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.job.table.Tables.Table;
import dev.sluice.model.ColumnNames;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.input.BrokenInputStream;
import org.apache.commons.io.input.CircularInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvReadingTest {
    private static final String CLEAN = "id,the text\n007,\"你好, \"\"Bo\"\"\"\n8,\n";
    private static final Table TABLE = new Table(
            List.of("id", "the text"),
            List.of("{\"id\":\"007\",\"the text\":\"你好, \\\"Bo\\\"\"}", "{\"id\":\"8\",\"the text\":\"\"}"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                CLEAN,
                "\uFEFF" + CLEAN,
                "id,the text\r\n007,\"你好, \"\"Bo\"\"\"\r\n8,",
                "id,the text\r007,\"你好, \"\"Bo\"\"\"\r8,\r",
                "id;the text\n007;\"你好, \"\"Bo\"\"\"\n8;\n",
                "id|the text\n007|你好, \"Bo\"\n8|\n",
                "id\tthe text\n007\t你好, \"Bo\"\n8\t\n",
                "sep=:\r\nid:the text\n007:你好, \"Bo\"\n8:\n",
                "\uFEFF\"sep=,\"\n" + CLEAN,
                "\"id\",\"the text\"\n\"007\", \"你好, \"\"Bo\"\"\" \n\"8\",\"\"\n",
                "\n\nid,the text\n\n007,\"你好, \"\"Bo\"\"\"\n,\n  \n8,\n,,,\n",
                " id\u00A0,\"the\n text \"\n007,\"你好, \"\"Bo\"\"\"\n8,\n",
                "id,the text,,\n007,\"你好, \"\"Bo\"\"\",,\n8,,,\n",
                "id,the text\n007,\"你好, \"\"Bo\"\"\",\n8,,\n",
                ",id,the text\n,007,\"你好, \"\"Bo\"\"\"\n,8,\n",
                "Greetings\n" + CLEAN,
                "Greetings,\nas of March,\n,\n" + CLEAN,
                "Greetings; all of them\n\n" + CLEAN,
                "Greetings, March\nid;the text\n007;\"你好, \"\"Bo\"\"\"\n8;\n"
            })
    void filesAsPeopleSaveThemGiveTheSameRows(String file) {
        assertThat(read(file)).isEqualTo(TABLE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE"})
    void aByteOrderMarkNamesTheEncoding(String encoding) {
        byte[] file = ("\uFEFF" + CLEAN).getBytes(Charset.forName(encoding));
        assertThat(read(file, TableOptions.parse(null, "latin1", null, null))).isEqualTo(TABLE);
    }

    @Test
    void otherEncodingsMustBeNamed() {
        byte[] chinese = CLEAN.getBytes(Charset.forName("GB18030"));
        assertThat(read(chinese, TableOptions.parse(null, "gb18030", null, null)))
                .isEqualTo(TABLE);
        assertRefused(() -> read(chinese), 400, "Line 2:", "not UTF-8", "?charset=");
        assertRefused(() -> read(CLEAN.getBytes(UTF_16LE)), 400, "Line 1:", "utf-16le");
        byte[] late = ("a,b\r\n" + "1,2\r\n".repeat(60_000) + "3,café\r\n").getBytes(ISO_8859_1);
        assertRefused(() -> read(late), 400, "Line 60002:", "not UTF-8");
    }

    @Test
    void cellsKeepTheirLineBreaksAndSpaces() {
        assertThat(read("a,b\n\"one\r\ntwo\n\nthree\", x \n").rows())
                .containsExactly("{\"a\":\"one\\r\\ntwo\\n\\nthree\",\"b\":\" x \"}");
    }

    @Test
    void oneColumnKeepsWholeLines() {
        assertThat(read("review\nGood, cheap\nBad\n\"Late, \"\"lost\"\"\"\nFine; really\n")
                        .column("review"))
                .containsExactly("Good, cheap", "Bad", "Late, \"lost\"", "Fine; really");
    }

    @Test
    void aTitleOverOneColumnIsAskedAbout() {
        assertRefused(() -> read("Spring survey\n\nanswer\nToo dear\nFine\n"), 400, "?header=1", "?header=3");
        assertRefused(() -> read("# By Ann\n# In May\nanswer\nToo dear\n"), 400, "?header=1", "?header=3");
        assertThat(read("answer\n\nToo dear\n\nFine\n").column("answer")).containsExactly("Too dear", "Fine");
        assertThat(read("answer\n\nIt was late.\nFine\n").column("answer")).containsExactly("It was late.", "Fine");
        assertThat(read("# of seats\n4\n5\n").column("# of seats")).containsExactly("4", "5");
    }

    @Test
    void aSpaceAfterEachSeparatorIsNoPartOfTheCells() {
        assertThat(read("a, b, c\n1, two, \" 3, 4\"\n5, , six\n").rows())
                .containsExactly(
                        "{\"a\":\"1\",\"b\":\"two\",\"c\":\" 3, 4\"}", "{\"a\":\"5\",\"b\":\"\",\"c\":\"six\"}");
    }

    @Test
    void quotesInADatabasesTsvAreText() {
        assertThat(read("id\ttext\n1\t\"Go\" she said\n2\t5\" nails\n").column("text"))
                .containsExactly("\"Go\" she said", "5\" nails");
    }

    @Test
    void decimalCommasDoNotHideSemicolons() {
        assertThat(read("item;price;tax\nTea;1,5;0,1\nJam;2,25;0,2\n").column("price"))
                .containsExactly("1,5", "2,25");
    }

    @Test
    void anIndexWithNoNameGetsOne() {
        assertThat(read(",text\n0,hello\n1,bye\n").columns()).containsExactly("Column A", "text");
    }

    @Test
    void severalCellsAboveABlankLineAreATitle() {
        assertThat(read("Exported,Monday\n\na,b,c\n1,2,3\n").columns()).containsExactly("a", "b", "c");
    }

    @Test
    void aHeaderAloneIsATableOfNoRows() {
        assertThat(read("[id],[name]\n")).isEqualTo(new Table(List.of("[id]", "[name]"), List.of()));
        assertRefused(() -> read(" \n,,\n"), 400, "no table");
        assertRefused(() -> read(""), 400, "no table");
    }

    @Test
    void whatIsAmbiguousGetsItsLineAndCause() {
        assertRefused(() -> read("Notes\nName,age, NAME\nx,1,y\n"), 400, "Line 2:", "Two columns", "Name");
        assertRefused(() -> read("a,b\n\"1\n1\",2\n3\n4,5\n"), 400, "Line 4:", "1 cell,", "has 2");
        assertRefused(() -> read("a,b\n1,2\n3,4,5\n6,7\n"), 400, "Line 3:", "3 cells", "quotes");
        assertRefused(() -> read("a,b,c\n1,x,\n2,y, z,\n3,w,\n"), 400, "Line 3:", "4 cells");
        assertRefused(() -> read("a,b\nx,y,z\nu,v,w\nq,r,s\n"), 400, "Line 2:", "?header=");
        assertRefused(() -> read("a,,c\n1,2,3\n"), 400, "Line 2:", "Column B", "no name");
        assertRefused(() -> read("a,b\n1,2\n3,\"four\n5,6\n"), 400, "Line 3:", "never closed");
        assertRefused(() -> read("a,b\n1,\"Go\" she said\n"), 400, "Line 2:", "closing quote");
    }

    @Test
    void anOptionSettlesEachAmbiguityThatNamesIt() {
        byte[] twoWays = "item;price,net\nTea;1,5\n".getBytes(UTF_8);
        assertRefused(() -> read(twoWays), 400, "Line 1:", "?separator=");
        assertThat(read(twoWays, TableOptions.parse(null, null, "semicolon", null))
                        .columns())
                .containsExactly("item", "price,net");

        byte[] sentences = "text\nHello, Ann\nBye, Bo\nWell, well\n".getBytes(UTF_8);
        assertRefused(() -> read(sentences), 400, "?header=1", "?header=2");
        assertThat(read(sentences, TableOptions.parse(null, null, null, "1")).column("text"))
                .containsExactly("Hello, Ann", "Bye, Bo", "Well, well");
        assertThat(read(sentences, TableOptions.parse(null, null, null, "2")).columns())
                .containsExactly("Hello", "Ann");
        assertRefused(
                () -> read("\"x\r\ny\r\na,b\r\n1\r\n".getBytes(UTF_8), TableOptions.parse(null, null, null, "3")),
                400,
                "Line 4:",
                "header on line 3");
    }

    @Test
    void badOptionsAreNamed() {
        assertRefused(() -> TableOptions.parse(null, "klingon!", null, null), 400, "charset");
        assertRefused(() -> TableOptions.parse(null, null, "\"", null), 400, "separator");
        assertRefused(() -> TableOptions.parse(null, null, null, "0"), 400, "header");
    }

    @Test
    void otherFilesGetOneSentence() {
        assertRefused(() -> read("\u00D0\u00CF\u0011\u00E0\u00A1".getBytes(ISO_8859_1)), 400, ".xls");
        assertRefused(() -> read("\u001F\u008B\b".getBytes(ISO_8859_1)), 400, "gzip", "unpack");
        assertRefused(() -> read("```json\n{\"a\":1}\n```"), 400, "Markdown");
        assertRefused(() -> read("%PDF-1.7\n"), 400, "PDF");
        assertRefused(() -> read("<html><table><tr><td>a"), 400, "HTML");
        assertRefused(() -> read("--x\r\nContent-Disposition: form-data\r\n\r\na,b"), 400, "curl -T");
    }

    @Test
    void limitsStopAnEndlessBody() {
        assertRefused(() -> Tables.count(endless("a\n", "1\n")), 413, "Line 1000002:", "1,000,000 rows");
        assertRefused(() -> Tables.count(endless("a,b\n1,\"", "text ")), 413, "Line 2:", "20 MB");
        assertRefused(() -> Tables.count(endless("a,b\n1", ",")), 413, "Line 2:", "10,000 columns");
        assertRefused(() -> read("a\n" + "\1".repeat(4 << 20)), 413, "Line 2:", "20 MB");
        String wide = IntStream.rangeClosed(0, 10_000).mapToObj(n -> "c" + n).collect(Collectors.joining(","));
        assertRefused(() -> read(wide), 413, "10,000 columns");
    }

    @Test
    void theStreamsOwnFailurePassesThrough() {
        var lost = new IOException("connection lost");
        byte[] start = ("a,b\n" + "1,2\n".repeat(50_000)).getBytes(UTF_8);
        var body = new SequenceInputStream(new ByteArrayInputStream(start), new BrokenInputStream(lost));
        assertThatThrownBy(() -> Tables.count(body)).isSameAs(lost);
    }

    @Test
    void namesMatchInAnyCaseAndSpacing() {
        assertThat(ColumnNames.fold("\u200B Größe\u00A0 des  CAFE\u0301 "))
                .isEqualTo(ColumnNames.fold("GRÖSSE DES café"));
        assertThat(ColumnNames.fold("a b")).isNotEqualTo(ColumnNames.fold("ab"));
    }

    private static InputStream endless(String start, String repeated) {
        return new SequenceInputStream(
                new ByteArrayInputStream(start.getBytes(UTF_8)), new CircularInputStream(repeated.getBytes(UTF_8), -1));
    }
}
