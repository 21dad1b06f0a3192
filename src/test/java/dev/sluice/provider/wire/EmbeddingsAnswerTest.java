package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.model.Slice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddingsAnswerTest {

    @Test
    void aPartKeepsEveryDigitAndEveryOtherField() {
        var answer = answer("""
                {"id":"é","data":[{"embedding":[0.10000000000000000001,1E-9],"index" : 2},{"index":0,"embedding":[1]},\
                {"x":{"index":9},"index":1,"embedding":"AAAA"}],"usage":{"total_tokens":9,"details":{"text":9},"tier":"a"}}""", 3);

        assertThat(new String(answer.part(1, 2, new Slice(1, 3, 3, 2)), UTF_8)).isEqualTo("""
                {"id":"é","data":[{"x":{"index":9},"index":0,"embedding":"AAAA"},\
                {"embedding":[0.10000000000000000001,1E-9],"index" : 1}],\
                "usage":{"total_tokens":6,"details":{"text":6},"tier":"a"}}""");
    }

    @Test
    void withNoIndexesTheOrderIsThatOfTheInputs() {
        var answer = answer("{\"data\":[{\"embedding\":[1]},{\"embedding\":[2]}]}", 2);

        assertThat(new String(answer.part(1, 1, new Slice(1, 2, 2, 2)), UTF_8))
                .isEqualTo("{\"data\":[{\"index\":0,\"embedding\":[2]}]}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "0 0", "1 2", "-1 0", "0 1 1", "0 \"1\"", "0 0.5", "0 99999999999999999999"})
    void vectorsThatCannotBeMatchedWithTwoInputsAreRefused(String indexes) {
        String item = "{\"embedding\":[1],\"index\":";
        String body = "{\"data\":[" + item + indexes.replace(" ", "}," + item) + "}]}";

        assertThatThrownBy(() -> answer(body, 2)).isInstanceOf(MalformedAnswer.class);
    }

    private static EmbeddingsAnswer answer(String body, int inputs) {
        return new EmbeddingsAnswer(body.getBytes(UTF_8), inputs);
    }
}
