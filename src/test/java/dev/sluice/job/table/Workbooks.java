package dev.sluice.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Builds workbooks from XML, to reach what no one program writes. */
final class Workbooks {
    static final String SHEET = "xl/worksheets/data.xml";
    static final String STRINGS = "xl/strings.xml";
    static final String WORKBOOK = "xl/workbook.xml";

    private Workbooks() {}

    /** Style 1 is the regional short date, and style 2 is {@code 000}. The sheet "Data" follows a hidden one. */
    static Map<String, String> parts(String rows) {
        Map<String, String> parts = new LinkedHashMap<>();
        parts.put("_rels/.rels", "<Relationships>" + link("officeDocument", WORKBOOK) + "</Relationships>");
        parts.put(
                "xl/_rels/workbook.xml.rels",
                "<Relationships>" + link("worksheet", "/" + SHEET) + link("worksheet", "worksheets/../old.xml")
                        + link("styles", "styles.xml") + link("sharedStrings", "strings.xml") + "</Relationships>");
        parts.put(WORKBOOK, """
                <workbook xmlns:r="urn:r"><workbookPr/><sheets>
                <sheet name="Last year" state="hidden" r:id="worksheets/../old.xml"/>
                <sheet name="Data" r:id="/xl/worksheets/data.xml"/></sheets></workbook>""");
        parts.put("xl/styles.xml", """
                <styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>
                <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
                <cellXfs><xf/><xf numFmtId="14"><alignment/></xf><xf numFmtId="164"/></cellXfs>
                <dxfs><dxf><numFmt numFmtId="164" formatCode="0%"/></dxf></dxfs></styleSheet>""");
        parts.put("xl/old.xml", sheet(row("year") + row("2019")));
        parts.put(SHEET, sheet(rows));
        return parts;
    }

    /** One column, "a", with these cells below it. */
    static Map<String, String> column(String... cells) {
        return parts(row("a") + "<row>" + String.join("</row><row>", cells) + "</row>");
    }

    static String row(String... texts) {
        var row = new StringBuilder("<row>");
        for (String text : texts) {
            row.append("<c t=\"inlineStr\"><is><t>").append(text).append("</t></is></c>");
        }
        return row + "</row>";
    }

    private static String sheet(String rows) {
        return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>";
    }

    private static String link(String type, String target) {
        return "<Relationship Id=\"%s\" Type=\"urn:types/%s\" Target=\"%s\"/>".formatted(target, type, target);
    }

    static byte[] zip(Map<String, String> parts) {
        var bytes = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(bytes)) {
            for (var part : parts.entrySet()) {
                zip.putNextEntry(new ZipEntry(part.getKey()));
                zip.write(part.getValue().getBytes(UTF_8));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static Map<String, String> unzip(byte[] archive) throws IOException {
        Path copy = Files.write(Files.createTempFile("workbook", null), archive);
        Map<String, String> parts = new LinkedHashMap<>();
        try (var zip = new ZipFile(copy.toFile(), ZipFile.OPEN_READ | ZipFile.OPEN_DELETE)) {
            for (ZipEntry entry : zip.stream().toList()) {
                parts.put(entry.getName(), new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
            }
        }
        return parts;
    }
}
