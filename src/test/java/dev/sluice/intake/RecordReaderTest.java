package dev.sluice.intake;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.ApiError;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RecordReaderTest {
    private static final int LIMIT = 1 << 20;
    private static final List<String> AWKWARD = List.of(
            "\"", "\\", "{", "}", "[", "]", ",", "\n", "\r", "\0", " ", "é", "語", "😀", "\uFEFF", "\u2028", "a");

    private record Found(long line, String text) {}

    @Property(seed = "1", tries = 300)
    void anyLayoutInAnyPiecesGivesTheSameRecordsOnTheirLines(@ForAll long seed) throws IOException {
        var random = new Random(seed);
        String lineEnd = List.of("\n", "\r\n", "\r").get(random.nextInt(3));
        boolean array = random.nextBoolean();
        List<JsonNode> values = new ArrayList<>();
        List<Long> lines = new ArrayList<>();
        var file = new StringBuilder(array ? "[" : "");
        for (int left = random.nextInt(12); left > 0; left--) {
            JsonNode value = object("id", text(random), "input", object("list", List.of(text(random), object())));
            file.append(" \n".repeat(random.nextInt(3)));
            values.add(value);
            lines.add(1 + file.chars().filter(c -> c == '\n').count());
            file.append(random.nextBoolean() ? value.toPrettyString() : value.toString());
            file.append(left == 1 ? "" : array ? "," : "\n");
        }
        file.append(array ? "]" : "").append("\n".repeat(random.nextInt(3)));
        Charset charset = List.of(UTF_8, UTF_8, UTF_16LE, UTF_16BE).get(random.nextInt(4));
        String mark = charset.equals(UTF_8) && random.nextBoolean() ? "" : "\uFEFF";

        List<Found> found = read((mark + file.toString().replace("\n", lineEnd)).getBytes(charset), random);

        assertThat(found.stream().map(record -> parse(record.text()))).containsExactlyElementsOf(values);
        assertThat(found.stream().map(Found::line)).containsExactlyElementsOf(lines);
    }

    @Property(seed = "2", tries = 300)
    void aLineCutAnywhereLeavesItsNeighboursWhole(@ForAll long seed) throws IOException {
        var random = new Random(seed);
        String whole =
                object("id", text(random), "list", List.of(object("a", 1))).toString();
        String cut = whole.substring(0, 1 + random.nextInt(whole.length() - 1));

        List<Found> found =
                read(String.join("\n", whole, cut, whole, cut, "null").getBytes(UTF_8), random);

        assertThat(found.stream().map(Found::line)).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(found.get(2).text()).isEqualTo(whole);
    }

    @Property(seed = "3", tries = 1000)
    void noiseIsReadOrRefusedTheSameHoweverItIsSplit(@ForAll long seed) throws IOException {
        var random = new Random(seed);
        byte[] noise = text(random).replace("\0", "").getBytes(UTF_8);

        assertThat(outcome(noise, random)).isEqualTo(outcome(noise, random));
    }

    @Example
    void namesWhatMakesTheRestUnreadable() throws IOException {
        var random = new Random(4);
        assertThat(outcome("\n[{},\n{}".getBytes(UTF_8), random)).contains("Line 2", "never closed");
        assertThat(outcome("[{}]\n{}".getBytes(UTF_8), random)).contains("Line 1", "more follows it on line 2");
        assertThat(outcome("{}".getBytes(UTF_16LE), random)).contains("not UTF-8");
        assertThat(outcome(("{}\n\"" + "x".repeat(LIMIT)).getBytes(UTF_8), random))
                .contains("Line 2", "at most 1 MB");
        assertThat(read(("\"" + "x".repeat(LIMIT - 2) + "\"\n").getBytes(UTF_8), random))
                .hasSize(1);
    }

    private static String text(Random random) {
        var text = new StringBuilder("x".repeat(random.nextInt(40) == 0 ? 100_000 : 0));
        random.ints(random.nextInt(30), 0, AWKWARD.size()).forEach(i -> text.append(AWKWARD.get(i)));
        return text.toString();
    }

    private static String outcome(byte[] file, Random random) throws IOException {
        try {
            return read(file, random).toString();
        } catch (ApiError refusal) {
            return refusal.detail();
        }
    }

    private static List<Found> read(byte[] file, Random random) throws IOException {
        int longestPiece = 1 << random.nextInt(14);
        var pieces = new ByteArrayInputStream(file) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(length, 1 + random.nextInt(longestPiece)));
            }
        };
        var reader = new RecordReader(pieces, LIMIT, "A task");
        List<Found> found = new ArrayList<>();
        for (var slice = reader.next(); slice != null; slice = reader.next()) {
            found.add(new Found(slice.line(), new String(slice.bytes(), slice.offset(), slice.length(), UTF_8)));
        }
        return found;
    }
}
