package dev.sluice.pipeline.digest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.provider.ProviderFailure;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RejectionTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            FORMAT         | 400 | {"error": {"message": "Not supported with this model.", "param": "response_format"}}
            FORMAT         | 422 | Failed to deserialize the body: type `json_schema` is unavailable now
            FORMAT         | 400 | {"error": {"message": "JSON mode is not enabled for this model"}}
            TOO_LONG       | 400 | {"error": {"message": "Too much, with the schema.", "code": "context_length_exceeded"}}
            TOO_LONG       | 400 | {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}
            TOO_LONG       | 400 | {"error": {"type": "exceed_context_size_error"}}
            TOO_LONG       | 413 | <html>Request Entity Too Large</html>
            BAD_GENERATION | 400 | {"error": {"code": "json_validate_failed", "failed_generation": "context length"}}
            OTHER          | 400 | {"error": {"message": "Your prompt was flagged. See case 429."}}
            OTHER          | 500 | {"error": {"message": "The json_schema compiler crashed."}}
            """)
    void tellsRejectionsApart(Rejection expected, int status, String body) {
        var failure = new ProviderFailure("rejected", "", false, status, body.getBytes(UTF_8));

        assertThat(Rejection.of(failure)).isEqualTo(expected);
    }
}
