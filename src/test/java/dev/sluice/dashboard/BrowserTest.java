package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static com.microsoft.playwright.options.AriaRole.HEADING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.playwright.Page;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The dashboard of a service that needs a key. Each test has a queue, a group and a model of its own. */
abstract class BrowserTest {
    @RegisterExtension
    static final Chromium CHROMIUM = new Chromium();

    static MockProvider provider;
    static SluiceProcess sluice;

    final String name = "t" + UUID.randomUUID().toString().substring(0, 8);
    final String inGroup = "group=" + name;
    final Client api = sluice.client().withKey(Chromium.KEY);
    final Page page = CHROMIUM.newTab(api.uri("/"));
    final Screen screen = new Screen(page);

    @BeforeAll
    static void start() {
        provider = new MockProvider();
        sluice = SluiceProcess.on(StoreKind.selected(), provider)
                .with("SLUICE_API_KEYS", "ops:" + Chromium.KEY)
                .with("SLUICE_PROVIDERS_DEFAULT_MODELS", "*")
                .with(member("EAST"))
                .with(member("WEST"))
                .start();
    }

    /** A member of the pool for the models that begin with {@code pooled-}. */
    private static Map<String, String> member(String name) {
        String prefix = "SLUICE_PROVIDERS_" + name;
        return Map.of(prefix + "_BASE_URL", provider.url("/" + name + "/v1"), prefix + "_MODELS", "pooled-*");
    }

    @AfterAll
    static void stop() {
        sluice.close();
        provider.close();
    }

    @BeforeEach
    void createQueue() {
        api.setQueue(name);
    }

    @AfterEach
    void cancelWhatIsLeft() {
        api.post("/api/queue/cancel?running=true&queue=" + name).expect(200);
    }

    void open(String place) {
        page.navigate("/#/" + place);
        screen.enterKey(Chromium.KEY);
        screen.sees("Live");
    }

    /** Its summary loads by itself and pushes the table down, which would lose a click that had begun. */
    void awaitGroupPage(String group) {
        assertThat(screen.find(HEADING, group)).isVisible();
        assertThat(screen.region("Progress")).isVisible();
    }

    ObjectNode line(int number) {
        return Bodies.chatTask(name, "prompt " + number).put("id", name + "-" + number);
    }

    ObjectNode chat(int number) {
        return line(number).put("queue", name).put("group", name);
    }

    void submit(int count) {
        api.submitAll(IntStream.range(0, count).mapToObj(this::chat).toList());
    }

    void fitsItsWindow() {
        assertThat(page.evaluate("document.documentElement.scrollWidth - innerWidth"))
                .as("overflow")
                .isEqualTo(0);
    }
}
