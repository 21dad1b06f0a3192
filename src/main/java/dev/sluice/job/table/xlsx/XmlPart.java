package dev.sluice.job.table.xlsx;

import static javax.xml.stream.XMLStreamConstants.CDATA;
import static javax.xml.stream.XMLStreamConstants.CHARACTERS;
import static javax.xml.stream.XMLStreamConstants.DTD;
import static javax.xml.stream.XMLStreamConstants.END_DOCUMENT;
import static javax.xml.stream.XMLStreamConstants.END_ELEMENT;
import static javax.xml.stream.XMLStreamConstants.PROCESSING_INSTRUCTION;
import static javax.xml.stream.XMLStreamConstants.START_ELEMENT;

import com.fasterxml.aalto.stax.InputFactoryImpl;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.support.ApiError;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * One XML file of a workbook, read forwards by its elements' local names. It bounds all that the parser holds: a tag,
 * a text, the nesting, and the names that it has seen. The parser is named outright, so a native image needs no
 * provider look-up.
 */
final class XmlPart implements Closeable {
    private static final int MOST_TAG_BYTES = 1 << 20;
    private static final int MOST_DEPTH = 64;
    private static final int MOST_NAME_CHARACTERS = 100_000;

    private final CRC32 checksum = new CRC32();
    private final Set<String> names = new HashSet<>();
    private final ZipEntry entry;
    private final InputStream bytes;
    private final XMLStreamReader xml;
    private long bytesRead;
    private long readLimit = MOST_TAG_BYTES;
    private int nameCharacters;
    private int depth;

    XmlPart(InputStream unpacked, ZipEntry entry) {
        this.entry = entry;
        this.bytes = new ProxyInputStream(new CheckedInputStream(unpacked, checksum)) {
            @Override
            protected void afterRead(int count) {
                countRead(Math.max(0, count));
            }
        };
        try {
            this.xml = new InputFactoryImpl().createXMLStreamReader(bytes);
        } catch (XMLStreamException | RuntimeException e) {
            throw unreadable(e);
        }
    }

    /** Moves to the next element at any depth. False at the end of the part, which has then been checked whole. */
    boolean nextElement() {
        return nextWithin(0);
    }

    /** Moves to the next element inside the one at this {@link #depth}. False where that one ends. */
    boolean nextWithin(int outerDepth) {
        int event;
        do {
            event = advance();
        } while (event != START_ELEMENT && event != END_DOCUMENT && depth >= outerDepth);
        return event == START_ELEMENT;
    }

    int depth() {
        return depth;
    }

    boolean is(String name) {
        return xml.getLocalName().equals(name);
    }

    /** Empty if the element lacks it. */
    String attribute(String name) {
        for (int i = 0; i < xml.getAttributeCount(); i++) {
            if (xml.getAttributeLocalName(i).equals(name)) {
                return xml.getAttributeValue(i);
            }
        }
        return "";
    }

    int number(String attribute, int ifAbsent) {
        String value = attribute(attribute);
        return value.isEmpty() ? ifAbsent : wholeNumber(value);
    }

    static int wholeNumber(String text) {
        try {
            return Integer.parseInt(text.strip());
        } catch (NumberFormatException e) {
            throw XlsxArchive.damaged("an index in it is not a number");
        }
    }

    /** Reads to the end of this element. */
    String text() {
        var text = new Pieces();
        for (int ownDepth = depth; depth >= ownDepth; ) {
            int event = advance();
            if (event == CHARACTERS || event == CDATA) {
                readLimit = bytesRead + TableLimits.ROW_BYTES;
                try {
                    text.add(xml.getText());
                } catch (RuntimeException e) {
                    throw unreadable(e);
                }
            }
        }
        return text.toString();
    }

    /** Reads to the end of a string's element: its runs, without the phonetic guides that Japanese text carries. */
    String richText() {
        var text = new Pieces();
        for (int ownDepth = depth; nextWithin(ownDepth); ) {
            if (is("t")) {
                text.add(CellEscapes.unescape(text()));
            } else if (is("rPh")) {
                text();
            }
        }
        return text.toString();
    }

    private int advance() {
        readLimit = bytesRead + MOST_TAG_BYTES;
        int event;
        try {
            event = xml.next();
        } catch (XMLStreamException | RuntimeException e) {
            throw unreadable(e);
        }
        switch (event) {
            case START_ELEMENT -> enter();
            case END_ELEMENT -> depth--;
            case PROCESSING_INSTRUCTION -> countName(xml.getPITarget());
            case DTD -> throw XlsxArchive.damaged("it declares a document type, which no spreadsheet does");
            case END_DOCUMENT -> {
                if (checksum.getValue() != entry.getCrc()) {
                    throw XlsxArchive.damaged("a part does not match its checksum");
                }
            }
            default -> {}
        }
        return event;
    }

    private void enter() {
        if (++depth > MOST_DEPTH) {
            throw XlsxArchive.damaged("its XML is nested too deeply");
        }
        countName(xml.getLocalName());
        for (int i = 0; i < xml.getAttributeCount(); i++) {
            countName(xml.getAttributeLocalName(i));
        }
        for (int i = 0; i < xml.getNamespaceCount(); i++) {
            countName(xml.getNamespacePrefix(i));
        }
    }

    private void countName(@Nullable String name) {
        if (name != null && names.add(name)) {
            nameCharacters += name.length();
            if (nameCharacters > MOST_NAME_CHARACTERS) {
                throw XlsxArchive.damaged("its XML has too many different names");
            }
        }
    }

    private void countRead(int count) {
        bytesRead += count;
        if (bytesRead > entry.getSize()) {
            throw XlsxArchive.damaged("a part unpacks to more than it declares");
        } else if (bytesRead > readLimit) {
            throw new ApiError(413, "This workbook holds a text of more than 20 MB, or a tag of more than 1 MB.");
        }
    }

    /** The parser reads text lazily, and reports a fault in it unchecked. */
    private static ApiError unreadable(Exception cause) {
        return cause instanceof ApiError refusal ? refusal : XlsxArchive.damaged("a part is not well-formed XML");
    }

    @Override
    public void close() throws IOException {
        bytes.close();
    }

    /** Joins a text's pieces, and copies nothing where there is only one. */
    private static final class Pieces {
        private String first = "";
        private @Nullable StringBuilder joined;

        void add(String piece) {
            if (first.isEmpty()) {
                first = piece;
                return;
            }
            joined = joined == null ? new StringBuilder(first) : joined;
            TableLimits.checkRowSize((long) joined.length() + piece.length(), 0);
            joined.append(piece);
        }

        @Override
        public String toString() {
            return joined == null ? first : joined.toString();
        }
    }
}
