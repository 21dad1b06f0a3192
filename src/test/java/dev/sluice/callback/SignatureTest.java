package dev.sluice.callback;

import static dev.sluice.testing.SharedService.CALLBACK_SECRET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.CallbackSettings;
import java.util.List;
import org.junit.jupiter.api.Test;

class SignatureTest {
    private static final String PUBLISHED = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";

    private final byte[] key = CallbackSettings.keyOf(CALLBACK_SECRET);

    @Test
    void matchesThePublishedVector() {
        assertThat(sign(List.of(key))).isEqualTo(PUBLISHED);
    }

    @Test
    void signsWithEveryKey() {
        byte[] other = new byte[32];

        assertThat(sign(List.of(other, key))).isEqualTo(sign(List.of(other)) + " " + PUBLISHED);
    }

    private static String sign(List<byte[]> keys) {
        return Signature.of(keys, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, "{\"test\": 2432232314}".getBytes(UTF_8));
    }
}
