package dev.sluice.pipeline.digest;

import dev.sluice.provider.ProviderFailure;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** Why a provider turned a chat request down. Few have a code for these cases, so their words have to decide. */
enum Rejection {
    /** The model wrote bad JSON, and the provider reports that as the caller's mistake, as Groq does. */
    BAD_GENERATION,
    TOO_LONG,
    FORMAT,
    OTHER;

    private static final Pattern TOO_LONG_WORDS = Pattern.compile(
            "context[ _](length|window|size)|maximum context|max_model_len|(prompt|input) is too long"
                    + "|too many (input )?tokens|reduce the length|exceeds the maximum number of tokens",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern FORMAT_WORDS = Pattern.compile(
            "response[ _.]?(format|mime)|schema|json[ _](object|mode)|structured[ _]output|guided[ _]|grammar",
            Pattern.CASE_INSENSITIVE);

    static Rejection of(ProviderFailure failure) {
        if (failure.status() == 413) {
            return TOO_LONG;
        }
        if (failure.status() != 400 && failure.status() != 422) {
            return OTHER;
        }
        byte[] body = failure.body();
        String words = body == null ? failure.detail() : new String(body, StandardCharsets.UTF_8);
        if (words.contains("json_validate_failed")) {
            return BAD_GENERATION;
        }
        if (TOO_LONG_WORDS.matcher(words).find()) {
            return TOO_LONG;
        }
        return FORMAT_WORDS.matcher(words).find() ? FORMAT : OTHER;
    }
}
