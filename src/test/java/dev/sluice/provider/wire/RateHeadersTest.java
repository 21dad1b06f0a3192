package dev.sluice.provider.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In the tables, ~ stands for x-ratelimit-. */
class RateHeadersTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        OpenAI | ~limit-requests=10000; ~remaining-requests=9999; ~reset-requests=8.64s; ~limit-tokens=200000; ~remaining-tokens=199971; ~reset-tokens=8ms | requests REQUESTS 10000 9999 8640 -1, tokens TOKENS 200000 199971 8 -1
        OpenAI project | ~limit-project-tokens=500; ~remaining-project-tokens=0; ~reset-project-tokens=6m0s | project-tokens TOKENS 500 0 360000 -1
        Groq | X-RateLimit-Limit-Requests=1000; X-RateLimit-Remaining-Requests=999; X-RateLimit-Reset-Requests=1m26.4s | requests REQUESTS 1000 999 86400 -1
        hours | ~limit-requests=50; ~remaining-requests=1; ~reset-requests=23h31m12.5s | requests REQUESTS 50 1 84672500 -1
        Azure | ~limit-tokens=30000; ~remaining-tokens=29000; ~reset-tokens=41; ~renewalperiod-tokens=60 | tokens TOKENS 30000 29000 41000 60000
        Azure in milliseconds | ~limit-tokens=30000; ~remaining-tokens=0; ~reset-tokens=41000; ~renewalperiod-tokens=60 | tokens TOKENS 30000 0 41000 60000
        far past a named window | ~limit-req-minute=60; ~remaining-req-minute=0; ~reset-req-minute=900000 | req-minute REQUESTS 60 0 60000 60000
        Azure placeholder | ~limit-tokens=-1; ~remaining-tokens=-1; ~reset-tokens=0 |
        Anthropic | anthropic-ratelimit-requests-limit=50; anthropic-ratelimit-requests-remaining=49; anthropic-ratelimit-output-tokens-limit=8000; anthropic-ratelimit-output-tokens-remaining=8000; ~limit-requests=50; ~remaining-requests=49 | requests REQUESTS 50 49 1200 60000, output-tokens TOKENS 8000 8000 0 60000
        a date | ~limit-requests=50; ~remaining-requests=40; ~reset-requests=2027-01-15T08:00:12Z | requests REQUESTS 50 40 12000 -1
        OpenRouter | ~limit=20; ~remaining=0; ~reset=1800000031500 | requests REQUESTS 20 0 31500 -1
        epoch seconds | ~limit=20; ~remaining=3; ~reset=1800000009 | requests REQUESTS 20 3 9000 -1
        Mistral | ~limit-req-minute=60; ~remaining-req-minute=59; ~limit-tokens-minute=500000; ~remaining-tokens-minute=499000; ~tokens-query-cost=1000 | req-minute REQUESTS 60 59 -1 60000, tokens-minute TOKENS 500000 499000 -1 60000
        ten seconds | ~limit-req-10-second=60; ~remaining-req-10-second=59 | req-10-second REQUESTS 60 59 -1 10000
        Together | ~limit=10; ~remaining=9; x-tokenlimit-limit=3000; x-tokenlimit-remaining=2500.5 | requests REQUESTS 10 9 -1 1000, tokens TOKENS 3000 2500 -1 1000
        Cerebras | ~limit-requests-day=14400; ~remaining-requests-day=14399; ~reset-requests-day=33011.382867 | requests-day REQUESTS 14400 14399 33011383 86400000
        a gateway | ~limit-minute=100; ~remaining-minute=7 | minute REQUESTS 100 7 -1 60000
        another unit | ~limit-images=5; ~remaining-images=4 |
        no remaining | ~limit-requests=5 |
        no limit | ~remaining-requests=5 |
        more than the limit | ~limit-requests=5; ~remaining-requests=6 |
        a limit of nothing | ~limit-requests=0; ~remaining-requests=0 |
        """)
    void readsEachDialect(String dialect, String headers, String meters) {
        assertThat(describe(headers)).isEqualTo(Objects.toString(meters, ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-5",
                "abc",
                "NaN",
                "Infinity",
                "1e3",
                "0x10",
                "5, 5",
                "1.2.3",
                ".",
                "5x",
                "s",
                "1:2",
                "99999999999999999999"
            })
    void junkNeverBecomesALimitOrAReset(String junk) {
        assertThat(describe("~limit-requests=" + junk + "; ~remaining-requests=1"))
                .isEmpty();
        assertThat(describe("~limit-requests=100; ~remaining-requests=" + junk)).isEmpty();
        assertThat(describe("~limit-requests=9; ~remaining-requests=1; ~reset-requests=" + junk))
                .isEqualTo("requests REQUESTS 9 1 -1 -1");
        assertThat(Replies.chat(429, "retry-after=" + junk + "; retry-after-ms=" + junk, "{}")
                        .observation()
                        .retryAfterMs())
                .isEqualTo(-1);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        exact over rounded | retry-after=2; retry-after-ms=1234.5 | {} | 1235
        Azure's exact zero | retry-after=1; retry-after-ms=0 | {} | 1000
        at once | retry-after=0 | {} | 0
        a fraction | retry-after=0.25 | {} | 250
        a day | retry-after=86400 | {} | 86400000
        a date | retry-after=Fri, 15 Jan 2027 08:00:07 GMT | {} | 7000
        a date gone by | retry-after=Fri, 15 Jan 2027 07:00:00 GMT | {} | 0
        header over words | retry-after=3 | {'error':{'message':'Please try again in 120ms.'}} | 3000
        Gemini | | [{'error':{'code':429,'details':[{'violations':[{'quotaId':'RequestsPerMinute'}]},{'retryDelay':'41s'}]}}] | 41000
        Gemini's day | | [{'error':{'code':429,'details':[{'violations':[{'quotaId':'RequestsPerDayPerModel'}]},{'retryDelay':'36s'}]}}] | 3600000
        Together | ~reset=2 | {} | 2000
        the limit that ran out | ~remaining-requests=0; ~reset-requests=1.5s; ~remaining-tokens=900; ~reset-tokens=50s | {} | 1500
        a reset in milliseconds | ~remaining-tokens=0; ~reset-tokens=3600; ~renewalperiod-tokens=60 | {} | 3600
        room before the reset | ~remaining-requests=0; ~reset-requests=1m0s | {'error':{'message':'Please try again in 120ms.'}} | 120
        OpenRouter | | {'error':{'code':429,'metadata':{'headers':{'X-RateLimit-Reset':'1800000020000'}}}} | 20000
        Groq's words | | {'error':{'message':'(TPD): Please try again in 9m38.016s. Need more?'}} | 578016
        Azure's words | | {'error':{'code':'429','message':'Please retry after 6 seconds.'}} | 6000
        nothing | | {'error':{'message':'Try again in a while.'}} | -1
        """)
    void findsWhenToReturn(String form, String headers, String body, long millis) {
        assertThat(Replies.chat(429, headers, body).observation().retryAfterMs())
                .isEqualTo(millis);
    }

    private static String describe(String headers) {
        return RateHeaders.meters(Replies.headers(headers), Replies.NOW).stream()
                .map(m -> "%s %s %d %d %d %d"
                        .formatted(m.name(), m.unit(), m.limit(), m.remaining(), m.resetMs(), m.windowMs()))
                .collect(Collectors.joining(", "));
    }
}
