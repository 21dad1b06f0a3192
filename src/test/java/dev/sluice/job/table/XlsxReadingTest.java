package dev.sluice.job.table;

import static dev.sluice.job.table.Tables.assertRefused;
import static dev.sluice.job.table.Tables.fixture;
import static dev.sluice.job.table.Tables.read;
import static dev.sluice.job.table.Workbooks.SHEET;
import static dev.sluice.job.table.Workbooks.STRINGS;
import static dev.sluice.job.table.Workbooks.WORKBOOK;
import static dev.sluice.job.table.Workbooks.column;
import static dev.sluice.job.table.Workbooks.parts;
import static dev.sluice.job.table.Workbooks.row;
import static dev.sluice.job.table.Workbooks.zip;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.job.table.Tables.Table;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** The fixtures were saved by LibreOffice 7.4, each as xlsx and as CSV with the cells as shown. */
class XlsxReadingTest {
    @Test
    void libreOfficesWorkbookAndCsvGiveTheSameRows() {
        Table table = read(fixture("tickets.xlsx"));
        assertThat(table.columns()).containsExactly("Id", "Ticket Text", "Opened", "Refund", "Urgent", "Twice");
        assertThat(table.column("Id")).containsExactly("007", "00042", "0100");
        assertThat(table.column("Ticket Text"))
                .containsExactly("发票金额不对，请核对。", "She said \"no\",\nthen left", "Größe passt nicht 🙂");
        assertThat(table.column("Opened")).containsExactly("2024-03-05", "2024年12月31日", "05/03/2024 14:30");
        assertThat(table.column("Refund")).containsExactly("1,234.50", "-7.5%", "");
        assertThat(table.column("Urgent")).containsExactly("TRUE", "FALSE", "");
        assertThat(table.column("Twice")).containsExactly("2469", "#DIV/0!", "0100x");
        assertThat(read(fixture("tickets.csv"))).isEqualTo(table);
    }

    @Test
    void numbersReadAsLibreOfficeShowsThem() {
        Table shown = read(fixture("formats.csv"));
        List<String> expected = shown.column("Shown");
        List<String> actual = read(fixture("formats.xlsx")).column("Shown");
        assertThat(actual).hasSameSizeAs(expected).hasSizeGreaterThan(300);
        SoftAssertions.assertSoftly(softly -> IntStream.range(0, expected.size())
                .forEach(i -> softly.assertThat(actual.get(i))
                        .as(shown.rows().get(i))
                        .isEqualTo(expected.get(i).strip().replaceAll(" +", " "))));
    }

    @Test
    void readsEachKindOfCell() {
        Map<String, String> parts = column(
                "<c t=\"s\"><v>1</v></c>",
                "<c t=\"inlineStr\"><is><r><t>a &amp; </t></r><r><rPr><b/></rPr><t><![CDATA[<b>]]></t></r></is></c>",
                "<c t=\"str\"><f>A1</f><v>x_x000D_y_x005F_x000D_</v></c>",
                "<c s=\"2\"><v>7</v></c>",
                "<c><v>0.30000000000000004</v></c>",
                "<c><v>4.00638133393E12</v></c>",
                "<c s=\"1\"><v>45356</v></c>",
                "<c s=\"1\" t=\"d\"><v>2024-03-05T10:00:00Z</v></c>",
                "<c t=\"e\"><v>#N/A</v></c>",
                "<c t=\"b\"><v>0</v></c>");
        parts.put(STRINGS, "<sst><si><t/></si><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si></sst>");
        assertThat(read(zip(parts)).column("a"))
                .containsExactly(
                        "東京",
                        "a & <b>",
                        "x\ry_x000D_",
                        "007",
                        "0.3",
                        "4006381333930",
                        "2024-03-05",
                        "2024-03-05",
                        "#N/A",
                        "FALSE");
    }

    @Test
    void countsDaysFrom1904WhereTheWorkbookDoes() {
        Map<String, String> parts = column("<c s=\"1\"><v>43894</v></c>");
        parts.put(WORKBOOK, parts.get(WORKBOOK).replace("<workbookPr/>", "<workbookPr date1904=\"1\"/>"));
        assertThat(read(zip(parts)).column("a")).containsExactly("2024-03-05");
    }

    @Test
    void sparseCellsKeepTheirColumns() {
        String rows = row("", "x", "y", "z") + "<row r=\"9\"><c r=\"D9\"><v>1</v></c><c r=\"XFD9\" s=\"1\"/></row>"
                + "<row r=\"11\"><c r=\"B11\"><v>2</v></c><c><v>3</v></c></row>";
        assertThat(read(zip(parts(rows))).rows())
                .containsExactly("{\"x\":\"\",\"y\":\"\",\"z\":\"1\"}", "{\"x\":\"2\",\"y\":\"3\",\"z\":\"\"}");
    }

    @Test
    void findsSharedStringsBeyondItsCache() {
        int[] order = new Random(1).ints(3000, 0, 5000).toArray();
        Map<String, String> parts = column(Arrays.stream(order)
                .mapToObj(n -> "<c t=\"s\"><v>" + n + "</v></c>")
                .toArray(String[]::new));
        parts.put(
                STRINGS,
                IntStream.range(0, 5000)
                        .mapToObj(n -> "<si><t>" + (n + "文").repeat(100) + "</t></si>")
                        .collect(joining("", "<sst>", "</sst>")));
        assertThat(read(zip(parts)).column("a"))
                .isEqualTo(Arrays.stream(order)
                        .mapToObj(n -> (n + "文").repeat(100))
                        .toList());
    }

    @Test
    void takesTheFirstVisibleSheetOrTheNamedOne() {
        byte[] file = zip(parts(row("Title") + row("a") + row("1")));
        assertThat(read(file, TableOptions.parse(null, null, null, "2")).column("a"))
                .containsExactly("1");
        assertThat(read(file, TableOptions.parse("LAST YEAR", null, null, null)).column("year"))
                .containsExactly("2019");
        assertRefused(() -> read(file, TableOptions.parse("Other", null, null, null)), 400, "Last year", "Data");
    }

    @Test
    void aNoteBesideOneColumnDoesNotBecomeItsHeader() {
        byte[] file = zip(parts(row("text") + row("one") + row("two", "check this") + row("three")));
        assertRefused(() -> read(file), 400, "Line 3:", "Column B");
    }

    @Test
    void faultsAreNamed() {
        assertRefused(() -> read(zip(column("<c><f>1+1</f><v/></c>"))), 400, "Cell A2", "no saved value");
        assertRefused(() -> read(zip(column("<c><v>NaN</v></c>"))), 400, "Cell A2", "number");
        assertRefused(() -> read(zip(column("<c t=\"s\"><v>5</v></c>"))), 400, "damaged", "missing");
        assertRefused(() -> read(zip(column("<c>"))), 400, "damaged", "XML");
        assertRefused(() -> read(Arrays.copyOf(fixture("tickets.xlsx"), 3000)), 400, "cut off");
        assertRefused(() -> read(zip(Map.of("content.xml", "<a/>"))), 400, ".ods");
        assertRefused(() -> read(zip(Map.of("table.csv", "a,b"))), 400, "zip archive", "unpack");
        assertRefused(() -> read(zip(Map.of("[Content_Types].xml", "<a/>"))), 400, "no xlsx workbook");
    }

    @Test
    void entitiesAreNeverExpanded() {
        Map<String, String> parts = parts(row("a") + row("&word;"));
        parts.put(SHEET, "<!DOCTYPE worksheet [<!ENTITY word \"hello\">]>" + parts.get(SHEET));
        assertRefused(() -> read(zip(parts)), 400, "document type");
    }

    @Test
    void refusesZipBombsWhetherOrNotTheyDeclareTheirSize() {
        byte[] bomb = zip(parts("<row/>".repeat(6 << 20)));
        assertRefused(() -> read(bomb), 413, "zip bomb");
        int directoryEntry = new String(bomb, ISO_8859_1).lastIndexOf("PK\1\2");
        ByteBuffer.wrap(bomb).order(ByteOrder.LITTLE_ENDIAN).putInt(directoryEntry + 24, 50_000);
        assertRefused(() -> read(bomb), 400, "more than it declares");
    }

    @Test
    void refusesOneLongTextThatEveryCellPointsTo() {
        Map<String, String> parts = parts(row("a") + "<row><c t=\"s\"><v>0</v></c></row>".repeat(10_000));
        parts.put(STRINGS, "<sst><si><t>" + " ".repeat(1 << 20) + "x</t></si></sst>");
        assertRefused(() -> Tables.count(new ByteArrayInputStream(zip(parts))), 413, "500 times");
    }

    @Test
    void boundsWhatTheParsersHold() {
        assertRefused(() -> read(zip(parts("<a>".repeat(100)))), 400, "nested");
        assertRefused(() -> read(zip(parts("<row a=\"" + "x".repeat(2 << 20) + "\"/>"))), 413, "tag");
        String names = IntStream.range(0, 30_000).mapToObj(n -> "<n" + n + "/>").collect(joining());
        assertRefused(() -> read(zip(parts(names))), 400, "names");
        byte[] file = Arrays.copyOf(fixture("tickets.xlsx"), 10 << 20);
        ByteBuffer.wrap(file)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(file.length - 22, 0x06054B50)
                .putInt(file.length - 10, 9 << 20);
        assertRefused(() -> read(file), 413, "more files");
    }
}
