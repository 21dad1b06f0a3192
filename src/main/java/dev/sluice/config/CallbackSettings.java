package dev.sluice.config;

import dev.sluice.model.CallbackHost;
import dev.sluice.support.ApiError;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who may be called back, and the keys that sign the calls: several while one replaces another. */
public record CallbackSettings(List<CallbackHost> allowed, List<byte[]> keys) {
    private static final String SECRET = "sluice.callback-secret";
    private static final String PREFIX = "whsec_";
    private static final String SECRET_FORM = PREFIX + " followed by 24 to 64 random bytes in base64";

    static CallbackSettings of(SluiceConfig config) {
        List<CallbackHost> allowed = config.callbackHosts().orElse(List.of());
        List<byte[]> keys = config.callbackSecret().orElse(List.of()).stream()
                .map(CallbackSettings::keyOf)
                .toList();
        if (!allowed.isEmpty() && keys.isEmpty()) {
            throw Source.wrong(SECRET, "must be set beside SLUICE_CALLBACK_HOSTS, to " + SECRET_FORM + ".");
        }
        return new CallbackSettings(allowed, keys);
    }

    /** The key that a {@code whsec_} secret stands for. */
    public static byte[] keyOf(String secret) {
        byte[] key = decode(secret);
        if (key == null) {
            throw Source.wrong(SECRET, "must be " + SECRET_FORM + ".");
        }
        return key;
    }

    /** Returns a secret that came in a call, if it has the right form. */
    public static String checkSecret(String field, String secret) {
        if (decode(secret) == null) {
            throw ApiError.badField(field, "must be " + SECRET_FORM);
        }
        return secret;
    }

    public static String secretOf(byte[] key) {
        return PREFIX + Base64.getEncoder().encodeToString(key);
    }

    private static byte @Nullable [] decode(String secret) {
        byte[] key;
        try {
            key = Base64.getDecoder().decode(secret.startsWith(PREFIX) ? secret.substring(PREFIX.length()) : "");
        } catch (IllegalArgumentException e) {
            return null;
        }
        return key.length < 24 || key.length > 64 ? null : key;
    }

    /** Returns the URL if it may be called, and otherwise throws an {@link ApiError}. */
    public String check(String callbackUrl) {
        CallbackHost receiver = CallbackHost.of(callbackUrl);
        if (allowed.stream().noneMatch(entry -> entry.covers(receiver))) {
            throw ApiError.badField(
                    "callbackUrl", "leads to " + receiver.authority() + ", which is not in SLUICE_CALLBACK_HOSTS");
        }
        return callbackUrl;
    }
}
