package dev.sluice.support.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.model.Status;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ViewsTest {
    record Forgotten(int count) {}

    @RegisterForReflection
    record Holder(List<Object> values) {}

    @Test
    void aViewThatANativeImageCouldNotWriteFailsHereToo() {
        assertThatThrownBy(() -> Json.bytes(new Holder(List.of(new Forgotten(1)))))
                .hasMessageContaining("Forgotten is written as JSON and needs @RegisterForReflection");
    }

    @Test
    void rawJsonKeepsEveryByteAmongOtherValues() {
        var raw = new RawJson("{ \"n\": 1.50e3 }".getBytes(UTF_8));

        assertThat(Json.bytes(new Holder(List.of(raw, Status.FAILED, raw, Instant.ofEpochMilli(1500)))))
                .asString(UTF_8)
                .isEqualTo(
                        "{\"values\":[{ \"n\": 1.50e3 },\"failed\",{ \"n\": 1.50e3 },\"1970-01-01T00:00:01.500Z\"]}");
    }

    @Test
    void largeRawJsonIsNotCopied() {
        byte[] large = ('"' + "x".repeat(1 << 20) + '"').getBytes(UTF_8);

        assertThat(Json.pieces(Json.of(new Holder(List.of(new RawJson(large))))).get(1))
                .isSameAs(large);
    }
}
