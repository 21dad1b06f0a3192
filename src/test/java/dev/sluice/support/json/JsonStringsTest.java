package dev.sluice.support.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonStringsTest {
    private static final String BEFORE = "an earlier line\n";
    private static final List<String> PIECES =
            List.of("a", "é", "字", "😀", "\\\"", "\\\\", "\\n", "\\u0000", "\\ud83d", "\\\\u");

    private static List<String> stringsOf(String json) throws IOException {
        byte[] bytes = (BEFORE + json).getBytes(UTF_8);
        var strings = new ArrayList<String>();
        try (JsonParser parser = Json.FACTORY.createParser(bytes, BEFORE.length(), bytes.length - BEFORE.length())) {
            while (parser.nextToken() != null) {
                if (parser.hasToken(JsonToken.VALUE_STRING)) {
                    var text = new StringBuilder();
                    new JsonStrings(bytes, BEFORE.length()).read(parser, (chars, offset, length) -> {
                        assertThat(length).isLessThan(40_000);
                        text.append(chars, offset, length);
                    });
                    strings.add(text.toString());
                }
            }
        }
        return strings;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10, 11_000, 500_000})
    void readsWhatJacksonWouldInBoundedSlices(int pieces) throws IOException {
        String text = new Random(pieces)
                .ints(pieces, 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
        String json = "{\"a\" : \"" + text + "\", \"b\": {\"a\":\"short\"}, \"c\": {\"a\":\"" + text + "\"}}";

        assertThat(stringsOf(json)).isEqualTo(Json.tree(json.getBytes(UTF_8)).findValuesAsText("a"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\\", "\\u00", "\\u0\"]", "\\x\"]", "\n\"]"})
    void aLongStringThatEndsBadlyIsStillRefused(String ending) {
        assertThatExceptionOfType(JsonProcessingException.class)
                .isThrownBy(() -> stringsOf("[\"" + "a".repeat(100_000) + ending));
    }
}
