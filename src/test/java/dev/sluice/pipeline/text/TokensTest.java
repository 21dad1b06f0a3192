package dev.sluice.pipeline.text;

import static org.assertj.core.api.Assertions.assertThat;

import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import dev.sluice.pipeline.digest.Prompts;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TokensTest {
    private static final Encoding OPENAI = Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.O200K_BASE);
    private static final String JAVA = """
            import java.util.List;

            /** Adds up the lengths of the lines that are not blank. */
            static int lengthOf(List<String> lines) {
                int total = 0;
                for (int i = 0; i < lines.size(); i++) {
                    if (!lines.get(i).isBlank()) {
                        total += lines.get(i).length();
                    }
                }
                return Math.max(total, 1);
            }
            """;

    static Stream<Named<String>> texts() {
        byte[] noise = new byte[3000];
        new Random(1).nextBytes(noise);
        return Stream.of(
                Named.of("English", Prompts.WHOLE),
                Named.of("Java", JAVA),
                Named.of("Chinese", "任务在确认之前会先写入磁盘。如果服务商返回限流错误，调度器会降低速率，稍后再试，并且不会重复已经完成的步骤。"),
                Named.of(
                        "Russian",
                        "Задача записывается на диск до подтверждения, а готовые шаги никогда не повторяются."),
                Named.of("German", "Die Warteschlange speichert jede Aufgabe, bevor sie deren Annahme bestätigt."),
                Named.of(
                        "log", "2027-01-02T10:00:07Z ERROR [worker-12] GET /v1/items/4711 -> 503 in 812ms\n".repeat(9)),
                Named.of("base64", Base64.getEncoder().encodeToString(noise)),
                Named.of("hex", HexFormat.of().formatHex(noise)));
    }

    @ParameterizedTest
    @MethodSource("texts")
    void staysAtOrSomewhatAboveARealTokeniser(String text) {
        assertThat((double) Tokens.in(text) / OPENAI.countTokensOrdinary(text)).isBetween(0.95, 2.0);
    }
}
