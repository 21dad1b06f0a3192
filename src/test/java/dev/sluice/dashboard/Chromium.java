package dev.sluice.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import dev.sluice.testing.Patience;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A headless Chromium from the PATH, one for a test class. A test fails if its page throws, breaks the content security
 * policy, loads from elsewhere or puts the key in an address.
 */
final class Chromium implements ExecutionCondition, BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    static final String KEY = "k-0123456789abcdefghijklmn";

    private static final List<String> NAMES = List.of("chromium", "chromium-browser", "google-chrome");
    private static final String SKIPPED = "Skipping the dashboard's browser tests: none of " + NAMES + " is on PATH.";

    private final List<String> offences = new ArrayList<>();
    private Playwright playwright;
    private Browser browser;

    private static Optional<Path> find() {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(folder -> NAMES.stream().map(name -> Path.of(folder, name)))
                .filter(Files::isExecutable)
                .findFirst();
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        if (find().isPresent()) {
            return ConditionEvaluationResult.enabled("Chromium is on PATH");
        }
        // Maven counts skipped tests without saying why.
        System.err.println(SKIPPED);
        return ConditionEvaluationResult.disabled(SKIPPED);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        PlaywrightAssertions.setDefaultAssertionTimeout((double) Patience.LIMIT.toMillis());
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(find().orElseThrow())
                        .setArgs(List.of("--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")));
    }

    /** A tab with nothing stored, not yet at any address. */
    Page newTab(URI service) {
        Page page = browser.newContext(new Browser.NewContextOptions().setBaseURL(service.toString()))
                .newPage();
        page.setDefaultTimeout((double) Patience.LIMIT.toMillis());
        page.onPageError(offences::add);
        page.onConsoleMessage(message -> {
            // An answer such as a 401 is logged too, and is the test's own business.
            if (message.type().equals("error") && !message.text().startsWith("Failed to load resource")) {
                offences.add(message.text());
            }
        });
        page.onRequest(request -> {
            if (!request.url().startsWith(service.toString()) || request.url().contains(KEY)) {
                offences.add(request.url());
            }
        });
        return page;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        browser.contexts().forEach(tab -> tab.close());
        List<String> seen = List.copyOf(offences);
        offences.clear();
        assertThat(seen).isEmpty();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        playwright.close();
    }
}
