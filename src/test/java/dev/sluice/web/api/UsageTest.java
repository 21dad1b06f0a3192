package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Echo.INPUT_TOKENS;
import static dev.sluice.testing.Echo.OUTPUT_TOKENS;
import static dev.sluice.testing.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.lifecycle.UsageKeeper;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

@QuarkusTest
class UsageTest extends HttpTest {
    @Test
    void sumsByWhatIsAskedFor() {
        api.complete(chat(1));
        api.complete(chat(2));
        api.complete(chat(3).without("group"));
        api.complete(chat(model + "-b", 4));

        assertThat(usage("")).containsExactly(spent(4));
        assertThat(usage("&" + inGroup)).containsExactly(spent(3));
        assertThat(usage("&by=key,queue")).containsExactly(spent(4, "key", null, "queue", name));
        assertThat(usage("&by=group,model"))
                .containsExactly(
                        spent(1, "model", model, "group", null),
                        spent(2, "model", model, "group", name),
                        spent(1, "model", model + "-b", "group", name));
    }

    @Test
    void theSumsOfManyGroupsStayTheSameWhileTheyAreFiled() {
        int groups = 600;
        api.submitAll(IntStream.range(0, groups)
                .mapToObj(n -> chat(n).put("group", id(n)))
                .toList());
        api.awaitCount(inQueue, "active", 0);

        throughout(Duration.ofMillis(UsageKeeper.GATHER_MS + 1000), () -> {
            assertThat(usage("&by=model")).containsExactly(spent(groups, "model", model));
            assertThat(usage("&group=" + id(0))).containsExactly(spent(1));
        });
        assertThat(each(usage("&by=group"), "requests")).hasSize(groups).containsOnly("1");
    }

    @Test
    void countsARefusedRequestWithoutTokens() {
        provider.answer(model, Reply.error(400, "invalid_request_error", "No."));
        api.await(api.submit(chat(1)), "failed");

        assertThat(usage("")).containsExactly(spent(0).put("requests", 1));
    }

    @Test
    void includesBothEndsOfARangeOfDays() {
        api.complete(chat(1));
        LocalDate day = LocalDate.ofInstant(instant(api.requests(id(1)).get(0), "sentAt"), ZoneOffset.UTC);

        assertThat(each(usage("&by=day&from=" + day + "&to=" + day), "day")).containsExactly(day.toString());
        assertThat(usage("&by=day&from=" + day.plusDays(1))).isEmpty();
        assertThat(usage("&to=" + day.minusDays(1))).containsExactly(spent(0));
    }

    @Test
    void namesTheParameterAtFault() {
        api.get("/api/usage?by=model,colour").expectProblem(400, "by", "key, model, provider, queue, group and day");
        api.get("/api/usage?from=2027-01-02T10:00:00Z").expectProblem(400, "from", "UTC day");
        api.get("/api/usage?to=2027-02-30").expectProblem(400, "to");
        api.get("/api/usage?from=2027-01-02&to=2027-01-01").expectProblem(400, "from", "after");
        api.get("/api/usage?key=alice").expectProblem(400, "key");
    }

    private JsonNode usage(String query) {
        return api.get("/api/usage?" + inQueue + query).expect(200).path("items");
    }

    private static ObjectNode spent(int requests, @Nullable Object... labels) {
        return object(labels)
                .put("requests", requests)
                .put("inputTokens", requests * INPUT_TOKENS)
                .put("outputTokens", requests * OUTPUT_TOKENS)
                .put("cachedTokens", 0)
                .put("cacheWriteTokens", 0)
                .put("reasoningTokens", 0)
                .put("cost", requests == 0 ? Integer.valueOf(0) : null)
                .put("requestsWithoutCost", requests);
    }
}
