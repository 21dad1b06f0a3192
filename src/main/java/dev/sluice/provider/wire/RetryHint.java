package dev.sluice.provider.wire;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.MultiMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds when a provider said to come back, in milliseconds from now, or {@link HeaderTimes#NONE}. */
public final class RetryHint {
    private static final Pattern IN_WORDS = Pattern.compile(
            "(?i)(?:try again|retry) (?:in|after) (?:([\\d.]{1,20}) seconds?|((?:[\\d.]{1,20}(?:ms|h|m|s)){1,3})\\b)");

    /** Gemini advises less than a minute even when the day's allowance is gone. */
    private static final long DAILY_LIMIT_MS = 3_600_000;

    private RetryHint() {}

    /** The standard headers, which may come with any status. */
    public static long stated(MultiMap headers, long now) {
        long exact = HeaderTimes.credible(HeaderTimes.number(headers.get("retry-after-ms")));
        // Azure sends an exact 0 beside a rounded 1.
        return exact > 0 ? exact : Math.max(exact, HeaderTimes.millisUntil(headers.get("retry-after"), now));
    }

    static long ofRefusal(MultiMap headers, ErrorBody error, long now) {
        long stated = stated(headers, now);
        long hint = stated >= 0 ? stated : inDetails(error.details());
        if (hint >= 0) {
            return hint;
        }
        long reset = Math.max(
                RateHeaders.resetOfExhausted(headers, now),
                HeaderTimes.millisUntil(
                        error.headers().path("X-RateLimit-Reset").asText(), now));
        long inWords = inWords(error.message());
        // A reset is when the whole allowance is back. There may be room for one request long before.
        return reset > 0 && inWords >= 0 ? Math.min(reset, inWords) : reset > 0 ? reset : inWords;
    }

    private static long inDetails(JsonNode details) {
        long hint = HeaderTimes.NONE;
        for (JsonNode detail : details) {
            hint = Math.max(hint, HeaderTimes.duration(detail.path("retryDelay").asText()));
            for (JsonNode violation : detail.path("violations")) {
                hint = violation.path("quotaId").asText().contains("PerDay") ? Math.max(hint, DAILY_LIMIT_MS) : hint;
            }
        }
        return hint;
    }

    private static long inWords(String message) {
        Matcher words = IN_WORDS.matcher(message);
        if (!words.find()) {
            return HeaderTimes.NONE;
        }
        return HeaderTimes.duration(words.group(1) != null ? words.group(1) + "s" : words.group(2));
    }
}
