package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Client.taskPath;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testing.Answer;
import dev.sluice.testing.AnthropicSdk;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scratch;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class KeysIT {
    private static final String PROVIDER_KEY = "sk-provider-5f0c1d9e8b7a6543210fedcba";
    private static final String NAMED_KEY = "named-7c1e55d0a9b34f26";
    private static final String PLAIN_KEY = "plain-0b8d2e6f41a7c935";
    private static final Pattern NEAR_A_KEY = Pattern.compile("(" + PROVIDER_KEY + "|" + NAMED_KEY + ").{0,80}");

    @AutoClose
    private final MockProvider provider = new MockProvider();

    private final Path data = Scratch.folder("data");

    @AutoClose
    private final SluiceProcess sluice = new SluiceProcess()
            .with("SLUICE_DATA_DIR", data.toString())
            .with("OPENAI_BASE_URL", provider.url())
            .with("OPENAI_API_KEY", PROVIDER_KEY)
            .with("SLUICE_API_KEYS", "reports:" + NAMED_KEY + ", " + PLAIN_KEY);

    @Test
    void withKeysEverythingButHealthNeedsOne() {
        Client anonymous = sluice.start().client();

        for (Client stranger : List.of(
                anonymous,
                anonymous.withKey("reports"),
                anonymous.withKey(PLAIN_KEY.substring(1)),
                anonymous.withKey(PROVIDER_KEY),
                anonymous.with("Authorization", PLAIN_KEY))) {
            Answer refused = stranger.post("/api/tasks", chatTask("m", "refused"));
            refused.expectProblem(401);
            assertThat(refused.header("WWW-Authenticate")).startsWith("Bearer");
        }
        for (String path : List.of(
                "/api/tasks",
                "/api/queues",
                "/api/queue/stream",
                "/api/events",
                "/api/providers",
                "/v1/models",
                "//api/tasks",
                "/q/health/../../api/tasks")) {
            assertThat(anonymous.get(path).status()).as(path).isEqualTo(401);
        }
        anonymous.get("/q/health/live").expect(200);

        // Behind a proxy the Host is anyone's, and every key sees every task.
        String id = anonymous.withKey(NAMED_KEY).with("Host", "sluice.example").submit(chatTask("m", "allowed"));
        Client other = anonymous.withKey(PLAIN_KEY);
        other.await(id, "completed");
        assertThat(provider.calls())
                .extracting(call -> call.header("Authorization"))
                .containsExactly("Bearer " + PROVIDER_KEY);

        provider.answer("claude", Reply.of(200, "{\"id\":\"msg_1\",\"content\":[]}"));
        try (var known = new AnthropicSdk(anonymous, NAMED_KEY);
                var unknown = new AnthropicSdk(anonymous, PROVIDER_KEY)) {
            assertThat(known.ask("claude").id()).isEqualTo("msg_1");
            assertThatThrownBy(() -> unknown.ask("claude"))
                    .hasMessageContaining("401")
                    .hasMessageContaining("authentication_error");
        }
        assertThat(provider.calls("claude"))
                .extracting(call -> call.header("x-api-key"))
                .containsExactly(PROVIDER_KEY);
    }

    @Test
    void aKeyThatTheProviderRepeatsReachesNoAnswerLogOrFile() throws IOException {
        String message = "Trouble with " + PROVIDER_KEY + " today";
        Map<String, Reply> repeating = Map.of(
                "refused", Reply.error(400, "bad", message).header("x-request-id", PROVIDER_KEY),
                "coded", Reply.error(400, PROVIDER_KEY, "No."),
                "broken", Reply.of(502, "<html>" + message + "</html>"),
                "answered", Reply.saying(message));
        Client api = sluice.start().client().withKey(NAMED_KEY);
        List<String> shown = new ArrayList<>();
        repeating.forEach((id, reply) -> {
            provider.answer(id, reply);
            api.submit(chatTask(id, id).put("id", id).put("queue", "bulk").put("maxRetries", 0));
            shown.add(api.get(taskPath(id) + "?wait=60").text());
            shown.add(api.requests(id).toString());
        });
        try (SseReader events = api.stream("/api/events?after=0")) {
            shown.add(events.next(3 * repeating.size()).toString());
        }
        provider.answer("held", Reply.error(401, "invalid_api_key", message));
        api.submit(chatTask("held", "held").put("queue", "bulk"));
        api.awaitWaiting("queue=bulk", "bad_key");
        Stream.of("/api/tasks", "/api/queue/status", "/api/providers", "/q/health")
                .forEach(path -> shown.add(api.get(path).text()));

        sluice.kill();
        shown.add(sluice.output());
        try (Stream<Path> files = Files.walk(data)) {
            List<String> stored = new ArrayList<>();
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                stored.add(Files.readString(file, ISO_8859_1));
            }
            assertThat(stored).as("the errors are stored, and legibly").anyMatch(file -> file.contains("Trouble with"));
            shown.addAll(stored);
        }

        assertThat(shown)
                .flatMap(text -> NEAR_A_KEY
                        .matcher(text)
                        .results()
                        .map(MatchResult::group)
                        .toList())
                .isEmpty();
    }
}
