package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static com.microsoft.playwright.options.AriaRole.ALERT;
import static com.microsoft.playwright.options.AriaRole.BUTTON;
import static com.microsoft.playwright.options.AriaRole.COMBOBOX;
import static com.microsoft.playwright.options.AriaRole.HEADING;
import static com.microsoft.playwright.options.AriaRole.LINK;
import static com.microsoft.playwright.options.AriaRole.LISTITEM;
import static com.microsoft.playwright.options.AriaRole.ROW;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.playwright.Download;
import com.microsoft.playwright.Locator;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Watching and steering tasks. */
class DashboardIT extends BrowserTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)></b><script>alert(2)</script>&amp;";

    @Test
    void asksForTheKeyAndRefusesAWrongOne() {
        page.navigate("/");
        screen.enterKey("not-the-key");
        screen.sees("That key was not accepted.");
        assertThat(page.locator("body")).not().containsText("Queues");

        screen.enterKey(Chromium.KEY);
        screen.sees("Queues");
        page.reload();
        screen.sees("Queues");

        screen.press("Lock");
        assertThat(page.getByLabel("API key")).isFocused();
        page.reload();
        assertThat(page.getByLabel("API key")).isVisible();
    }

    @Test
    void uploadsAFileWatchesItToTheEndAndOpensATask() {
        var answers = new Latch();
        provider.answer(name, Reply.saying("an answer").withAmpleQuota().after(answers));
        open("");
        screen.press("Upload");
        screen.chooseFile(
                name + ".jsonl",
                Bodies.lines(List.of(line(0), line(1), line(2))).replace("\n", "\r\n\r\n"));
        screen.find(COMBOBOX, "Queue").selectOption(name);
        screen.press("Queue 3 tasks");

        assertThat(screen.region("Groups").getByRole(LISTITEM).first()).containsText(name);
        assertThat(screen.find(LISTITEM, "Queue " + name)).containsText("0 of 3 tasks");
        answers.release();
        Locator group =
                screen.region("Groups").getByRole(LISTITEM).filter(new Locator.FilterOptions().setHasText(name));
        assertThat(group).containsText("100% · 3 of 3 tasks");

        group.getByRole(LINK).click();
        awaitGroupPage(name);
        screen.follow(name + "-1");
        assertThat(screen.region("Input")).containsText("prompt 1");
        assertThat(screen.region("Result")).containsText("an answer");
        assertThat(screen.region("Requests")).containsText("200 OK");
    }

    @Test
    void uploadsRequestsThatNameNoModel() {
        open("");
        screen.press("Upload");
        screen.chooseFile(
                name + ".jsonl",
                Bodies.lines(List.of(Bodies.object("custom_id", name, "body", Bodies.object("input", "a")))));
        screen.dialog().getByLabel("Model").fill(name);
        screen.find(COMBOBOX, "Type").selectOption("embeddings");
        screen.press("Queue 1 task");

        screen.sees("Queued 1 task.");
        assertThat(api.await(name, "completed").path("type").asText()).isEqualTo("embeddings");
    }

    @Test
    void offersAQueueThatWasMadeWhileTheUploadFormIsOpen() {
        open("");
        screen.press("Upload");

        api.setQueue(name + "-late");

        assertThat(screen.find(COMBOBOX, "Queue")).containsText(name + "-late");
    }

    @Test
    void namesTheLinesAtFaultAndQueuesNothing() {
        open("");
        screen.press("Upload");
        screen.chooseFile("empty.jsonl", "\n \n");
        screen.sees("The file is empty.");
        screen.chooseFile("bad.jsonl", Bodies.lines(List.of(chat(0), chat(1).put("type", "poem"))) + "{\"type\":");
        screen.press("Queue 3 tasks");

        assertThat(screen.dialog().getByRole(ALERT)).containsText("Line 2: type");
        assertThat(screen.dialog().getByRole(ALERT)).containsText("Line 3: ");
        assertThat(api.ids(inGroup)).isEmpty();
    }

    @Test
    void cancelsAndRetriesOneTask() {
        provider.answer(name, Reply.stall(), Reply.saying("second time"));
        open("task?id=" + api.submit(chat(0)));
        assertThat(screen.region("Requests")).containsText("No answer yet");
        provider.awaitCalls(name, 1);

        screen.press("Cancel task");
        screen.press("Retry task");

        assertThat(screen.region("Result")).containsText("second time");
        assertThat(screen.region("Requests").locator("tbody tr")).hasCount(2);
    }

    @Test
    void asksBeforeItTouchesManyTasks() {
        api.setQueue(name, "paused", true);
        submit(4);
        open("tasks?queue=" + name);
        assertThat(screen.region("Progress")).containsText("Paused");

        screen.press("Cancel tasks");
        screen.press("Close");
        assertThat(api.ids(inGroup + "&status=queued")).hasSize(4);

        screen.press("Cancel tasks");
        screen.confirm("Cancel 4 tasks?", "Cancel tasks");
        screen.sees("4 cancelled");
        screen.press("Retry cancelled");
        screen.confirm("Retry 4 cancelled tasks?", "Retry tasks");
        screen.sees("4 queued");
        screen.press("Resume");
        screen.confirm("4 queued tasks may start.", "Resume");
        screen.sees("4 completed");
    }

    @Test
    void deletesATaskAndThenItsGroup() {
        submit(3);
        api.awaitCount(inGroup, "completed", 3);
        open("task?id=" + name + "-0");
        screen.press("Delete task");
        screen.confirm("Delete 1 task?", "Delete for good");
        assertThat(api.ids(inGroup)).containsExactly(name + "-1", name + "-2");

        page.navigate("/#/tasks?" + inGroup);
        screen.press("Delete group");
        screen.confirm("Delete 2 tasks?", "Delete for good");
        assertThat(screen.find(HEADING, "Groups")).isVisible();
        assertThat(api.ids(inGroup)).isEmpty();
    }

    @Test
    void changesAQueuesLimitsByKeyboard() {
        // Made with its budget, since the page may show a queue as it was a second ago.
        String queue = name + "-limited";
        api.setQueue(queue, "tokenBudget", 500);
        open("tasks?queue=" + queue);
        screen.find(BUTTON, "Limits").press("Enter");
        assertThat(page.getByLabel("Tasks at a time")).isFocused();
        page.keyboard().type("7");
        page.keyboard().press("Tab");
        page.keyboard().press("Delete");
        page.keyboard().press("Enter");

        screen.sees("Saved the limits");
        assertThat(screen.find(BUTTON, "Limits")).isFocused();
        assertThat(api.setQueue(queue).path("concurrency").asInt()).isEqualTo(7);
        assertThat(api.setQueue(queue).path("tokenBudget").isNull()).isTrue();
    }

    @Test
    void pagesAndFiltersTasks() {
        api.setQueue(name, "paused", true);
        submit(60);
        api.cancel(name + "-55");
        open("tasks?" + inGroup);
        awaitGroupPage(name);
        Locator rows = page.locator("tbody tr");
        assertThat(rows).hasCount(50);
        screen.press("Next");
        assertThat(rows).hasCount(10);

        screen.find(COMBOBOX, "Status").selectOption("Cancelled");
        assertThat(rows).containsText(new String[] {name + "-55"});
        assertThat(rows).hasCount(1);

        page.getByLabel("Open by id").fill("no/such?task");
        page.keyboard().press("Enter");
        screen.sees("There is no task with the id \"no/such?task\".");
    }

    @Test
    void downloadsResultsThroughTheBrowser() throws IOException {
        page.addInitScript("window.showSaveFilePicker = undefined");
        Download download = page.waitForDownload(this::downloadThreeResults);

        assertThat(download.suggestedFilename()).isEqualTo(name + ".jsonl");
        assertThreeResults(Files.readString(download.path()));
    }

    @Test
    void streamsResultsIntoAChosenFile() {
        // A headless browser shows no picker, so the choice is made for it.
        page.addInitScript("""
                window.showSaveFilePicker = async () =>
                  (window.chosen = await (await navigator.storage.getDirectory()).getFileHandle("out", {create: true}))""");
        downloadThreeResults();

        assertThreeResults((String) page.evaluate("async () => (await chosen.getFile()).text()"));
    }

    private void downloadThreeResults() {
        submit(3);
        api.awaitCount(inGroup, "completed", 3);
        open("tasks?" + inGroup);
        screen.press("Download");
        screen.confirm("Download 3 tasks", "Download");
    }

    private static void assertThreeResults(String lines) {
        assertThat(lines.lines().map(Bodies::parse).map(Bodies::said))
                .containsExactly("prompt 0", "prompt 1", "prompt 2");
    }

    @Test
    void explainsAHoldAndEndsIt() {
        // The hold covers the other tests' models too, and the page shows the first few by name.
        String model = "a-" + name;
        provider.answer(model, Reply.error(429, "insufficient_quota", "No credit is left."));
        api.submit(Bodies.chatTask(model, "prompt").put("queue", name).put("group", name));
        open("");
        assertThat(page.getByRole(ALERT)).containsText("Add credit at the provider.");
        assertThat(page.getByRole(ALERT)).containsText("HTTP 429: No credit is left.");
        assertThat(screen.find(LISTITEM, "Model " + model)).containsText("Out of credit");

        provider.answer(model, Reply.echo().withAmpleQuota());
        screen.press("Try now");
        screen.sees("Trying default again.");
        api.awaitCount(inGroup, "completed", 1);
        assertThat(page.getByRole(ALERT)).hasCount(0);
    }

    @Test
    void showsUsage() {
        submit(2);
        api.awaitCount(inGroup, "completed", 2);
        open("usage");
        assertThat(screen.find(ROW, name + " 2 14 0 6 Unknown")).isVisible();

        screen.find(COMBOBOX, "By").selectOption("Key");
        assertThat(page.locator("tbody")).containsText("ops");
    }

    @Test
    void showsMarkupAsTextAndFitsAPhone() {
        String group = MARKUP + " #?&=%/" + "w".repeat(100);
        provider.answer(name, Reply.saying("answer " + MARKUP), Reply.error(400, "bad", "error " + MARKUP));
        ObjectNode task =
                Bodies.chatTask(name, "prompt " + MARKUP).put("queue", name).put("group", group);
        api.complete(task.put("id", "id " + group).put("title", "title " + MARKUP));
        api.await(api.submit(task.put("id", name).put("title", "refused")), "failed");
        page.setViewportSize(360, 640);

        open("");
        seesOnlyText(group);
        page.navigate("/#/usage?by=group");
        screen.sees("Input tokens");
        seesOnlyText(group);
        page.navigate("/#/tasks?group=" + URLEncoder.encode(group, UTF_8));
        awaitGroupPage(group);
        seesOnlyText("error " + MARKUP);
        screen.follow("title " + MARKUP);
        assertThat(screen.find(HEADING, "title " + MARKUP)).isVisible();
        screen.sees("prompt " + MARKUP);
        seesOnlyText("answer " + MARKUP);
    }

    private void seesOnlyText(String text) {
        screen.sees(text);
        assertThat(page.locator("main img, main script")).hasCount(0);
        fitsItsWindow();
    }

    @Test
    void saysWhenItLosesTheServerAndReconnects() {
        open("");
        sluice.kill();
        try {
            screen.sees("Lost the server");
        } finally {
            sluice.start();
        }
        submit(1);
        assertThat(screen.region("Groups")).containsText(name);
        assertThat(page.locator("body")).not().containsText("Lost the server");
    }
}
