package dev.sluice.ops;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;

class PercentEncodedListsTest {
    @Test
    void valuesArePercentDecodedOnce() {
        assertThat(headers("Authorization=Basic%20dXM%3d,x-team=caf%C3%A9,x-twice=%2520"))
                .containsExactly("Authorization=Basic dXM=", "x-team=café", "x-twice=%20");
    }

    @Test
    void anEncodedCommaOrBackslashStaysInItsValue() {
        assertThat(headers("x-scopes=read%2Cwrite,x-user=corp%5Cann%24,x-last=1"))
                .containsExactly("x-scopes=read,write", "x-user=corp\\ann$", "x-last=1");
    }

    @Test
    void textThatWasNeverEncodedStaysAsItIs() {
        assertThat(headers("Authorization=Bearer a+b/c==,x-share=100%"))
                .containsExactly("Authorization=Bearer a+b/c==", "x-share=100%");
    }

    private static List<String> headers(String variable) {
        return new SmallRyeConfigBuilder()
                .withDefaultValue("otel.exporter.otlp.headers", variable)
                .withInterceptors(new PercentEncodedLists())
                .build()
                .getValues(PercentEncodedLists.HEADERS, String.class);
    }
}
