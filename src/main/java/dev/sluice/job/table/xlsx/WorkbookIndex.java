package dev.sluice.job.table.xlsx;

import static java.util.stream.Collectors.joining;

import dev.sluice.model.ColumnNames;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FilenameUtils;
import org.jspecify.annotations.Nullable;

/** What a workbook says of itself: its sheets, where its parts are, and from which year it counts days. */
final class WorkbookIndex {
    private static final int MOST_ENTRIES = 10_000;
    private static final int MOST_NAME_LENGTH = 255;
    private static final int MOST_SHEETS_LISTED = 20;

    private record Link(String type, String part) {}

    private record Sheet(String name, String part, boolean visible) {}

    private final Map<String, Link> links;
    private final List<Sheet> sheets = new ArrayList<>();
    private boolean from1904;

    WorkbookIndex(XlsxArchive archive) throws IOException {
        String workbook = partOfType(linksOf(archive, ""), "officeDocument")
                .filter(part -> part.endsWith(".xml"))
                .orElseThrow(() -> notAWorkbook(archive));
        links = linksOf(archive, workbook);
        try (XmlPart xml = archive.part(workbook)) {
            if (!xml.nextElement() || !xml.is("workbook")) {
                throw notAWorkbook(archive);
            }
            while (xml.nextElement()) {
                if (xml.is("workbookPr")) {
                    from1904 |= xml.attribute("date1904").matches("1|true");
                } else if (xml.is("sheet")) {
                    addSheet(xml);
                }
            }
        }
    }

    private void addSheet(XmlPart xml) {
        Link link = links.get(xml.attribute("id"));
        if (link != null && link.type().equals("worksheet")) {
            boolean visible = !xml.attribute("state").matches("hidden|veryHidden");
            sheets.add(new Sheet(CellEscapes.unescape(name(xml, "name", sheets.size())), link.part(), visible));
        }
    }

    boolean from1904() {
        return from1904;
    }

    Optional<String> part(String type) {
        return partOfType(links, type);
    }

    /** The part of the sheet that has this name in any letter case, or of the first visible one. */
    String sheetPart(@Nullable String name) {
        if (sheets.isEmpty()) {
            throw new ApiError(400, "This workbook has no sheet of cells.");
        } else if (name == null) {
            return sheets.stream()
                    .filter(Sheet::visible)
                    .findFirst()
                    .orElse(sheets.get(0))
                    .part();
        }
        return sheets.stream()
                .filter(sheet -> sheet.name().equals(name))
                .findFirst()
                .or(() -> sheets.stream()
                        .filter(sheet -> ColumnNames.fold(sheet.name()).equals(ColumnNames.fold(name)))
                        .findFirst())
                .orElseThrow(() -> ApiError.badField(
                        "sheet",
                        sheets.stream()
                                .limit(MOST_SHEETS_LISTED)
                                .map(Sheet::name)
                                .collect(joining("\", \"", "must be one of this workbook's: \"", "\""))))
                .part();
    }

    private static Map<String, Link> linksOf(XlsxArchive archive, String part) throws IOException {
        String folder = part.substring(0, part.lastIndexOf('/') + 1);
        String list = folder + "_rels/" + part.substring(folder.length()) + ".rels";
        Map<String, Link> links = new LinkedHashMap<>();
        if (archive.has(list)) {
            try (XmlPart xml = archive.part(list)) {
                while (xml.nextElement()) {
                    if (xml.is("Relationship") && !xml.attribute("TargetMode").equals("External")) {
                        String type = name(xml, "Type", links.size());
                        String target = name(xml, "Target", links.size());
                        String path = target.startsWith("/") ? target.substring(1) : folder + target;
                        links.put(
                                name(xml, "Id", links.size()),
                                new Link(
                                        type.substring(type.lastIndexOf('/') + 1),
                                        String.valueOf(FilenameUtils.normalize(path, true))));
                    }
                }
            }
        }
        return links;
    }

    private static String name(XmlPart xml, String attribute, int entriesSoFar) {
        String name = xml.attribute(attribute);
        if (name.length() > MOST_NAME_LENGTH || entriesSoFar > MOST_ENTRIES) {
            throw XlsxArchive.damaged("its list of parts is too long");
        }
        return name;
    }

    private static Optional<String> partOfType(Map<String, Link> links, String type) {
        return links.values().stream()
                .filter(link -> link.type().equals(type))
                .map(Link::part)
                .findFirst();
    }

    private static ApiError notAWorkbook(XlsxArchive archive) {
        String sentence = archive.has("content.xml")
                ? "This is an OpenDocument file such as .ods; save it as xlsx or CSV."
                : archive.has("[Content_Types].xml") || archive.has("Index/Document.iwa")
                        ? "This is an office file, but no xlsx workbook; save the table as xlsx or CSV."
                        : "This is a zip archive; unpack it, and send the table that it holds.";
        return new ApiError(400, sentence);
    }
}
