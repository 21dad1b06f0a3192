package dev.sluice.provider.wire;

import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.sluice.provider.wire.BatchFormat.Result;
import dev.sluice.support.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchFormatTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            token_limit_exceeded | No room for gpt-4o in org-abcdef123. Limit: 2,000,000 enqueued tokens. Try later. | 2000000
            token_limit_exceeded | Your batches would pass the configured limit of 30K for the deployment. | 30000
            token_limit_exceeded | That is over the limit of 1.5M. | 1500000
            token_limit_exceeded | The queue is full. | 0
            request_limit | Too many are waiting. Limit: 1,000,000 enqueued requests | 0
            """)
    void aFullQueueIsRecognisedWithTheLimitThatItStates(String code, String message, long limit) {
        byte[] error = Json.bytes(object("error", object("code", code, "message", message)));

        assertThat(BatchFormat.isQueueFull(error)).isTrue();
        assertThat(BatchFormat.statedLimit(error)).isEqualTo(limit);
    }

    @Test
    void onlyALineThatWasNeverRunIsMissingFromTheResults() {
        String file = """
                {"custom_id":"line-1","response":{"status_code":200,"request_id":"r","body":{"n": 1.50}},"error":null}\r

                {"custom_id":"line-2","response":null,"error":{"code":"batch_expired"}}
                {"custom_id":"line-3","response":null,"error":{"code":"batch_cancelled"}}
                {"custom_id":"line-4","response":null,"error":{"code":"request_timeout"}}
                {"custom_id":"someone-else","response":{"status_code":200,"body":{}}}
                {"custom_id":"line-5","response":{"status_code":200,"body":{"cut":"sho
                {"custom_id":"line-6","response":{"status_code":400,"body":{"error":"no"}}}""";

        assertThat(BatchFormat.results(file.getBytes(UTF_8)))
                .extracting(Result::line, Result::status, result -> new String(result.body(), UTF_8))
                .containsExactly(
                        tuple(1L, 200, "{\"n\": 1.50}"),
                        tuple(4L, 500, "{\"error\":{\"code\":\"request_timeout\"}}"),
                        tuple(5L, 200, ""),
                        tuple(6L, 400, "{\"error\":\"no\"}"));
    }
}
