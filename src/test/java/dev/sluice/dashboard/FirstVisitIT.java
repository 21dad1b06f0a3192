package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static com.microsoft.playwright.options.AriaRole.LISTITEM;

import com.microsoft.playwright.Page;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.SluiceProcess;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FirstVisitIT {
    @RegisterExtension
    static final Chromium CHROMIUM = new Chromium();

    @Test
    void oneClickRunsABacklogUnderTheDemoProvider() {
        try (SluiceProcess sluice =
                new SluiceProcess().with("SLUICE_DEMO", "true").start()) {
            Page page = CHROMIUM.newTab(sluice.client().uri("/"));
            var screen = new Screen(page);
            page.navigate("/");
            screen.sees("Simulated");

            screen.press("Run a sample backlog");
            assertThat(screen.region("Progress")).containsText(Pattern.compile("[1-9]\\d* of 603 tasks"));
            assertThat(screen.find(LISTITEM, "Model gpt-4o-mini")).containsText("limit 300");
            assertThat(screen.find(LISTITEM, "Model gpt-4o-mini").locator("canvas"))
                    .hasCount(2);

            // The sample's digests run side by side, so only a later one is sure to have something to relate to.
            sluice.client().awaitCount("group=sample-notes", "completed", 3);
            var input =
                    Bodies.object("collection", "sample", "text", "Slow queries exhaust the database connection pool.");
            String id = sluice.client().submit(Bodies.object("type", "digest", "priority", 1, "input", input));
            page.navigate("/#/task?id=" + id);
            assertThat(screen.region("Result")).containsText("Key conclusions");
            assertThat(screen.region("Requests")).containsText("relate");
            screen.region("Result").locator("a").first().click();
            screen.sees("sample-notes");
        }
    }
}
