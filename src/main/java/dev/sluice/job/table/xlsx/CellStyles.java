package dev.sluice.job.table.xlsx;

import dev.sluice.job.table.numfmt.BuiltInFormats;
import dev.sluice.job.table.numfmt.CellFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The number format of each of a workbook's styles. */
final class CellStyles {
    /** Several times what Excel allows of each. */
    private static final int MOST_STYLES = 500_000;

    private static final int MOST_CODES = 10_000;
    private static final int MOST_PARSED = 256;
    private static final int LONGEST_CODE = 255;

    private final Map<Integer, String> codes = new HashMap<>();
    private final List<Integer> formatIds = new ArrayList<>();
    private final Map<Integer, CellFormat> parsed = new HashMap<>();

    void load(XmlPart xml) {
        while (xml.nextElement()) {
            // Elements of the same names stand elsewhere too, for named and conditional styles.
            if (xml.is("numFmts") || xml.is("cellXfs")) {
                for (int list = xml.depth(); xml.nextWithin(list); ) {
                    add(xml);
                }
            }
        }
    }

    private void add(XmlPart xml) {
        if (xml.is("xf")) {
            formatIds.add(xml.number("numFmtId", 0));
        } else if (xml.is("numFmt") && xml.attribute("formatCode").length() <= LONGEST_CODE) {
            codes.put(xml.number("numFmtId", 0), xml.attribute("formatCode"));
        }
        if (formatIds.size() > MOST_STYLES || codes.size() > MOST_CODES) {
            throw XlsxArchive.damaged("it has more styles than a spreadsheet can");
        }
    }

    CellFormat format(int style) {
        if (parsed.size() > MOST_PARSED) {
            parsed.clear();
        }
        return parsed.computeIfAbsent(
                style >= 0 && style < formatIds.size() ? formatIds.get(style) : 0,
                id -> new CellFormat(codes.getOrDefault(id, BuiltInFormats.code(id))));
    }
}
