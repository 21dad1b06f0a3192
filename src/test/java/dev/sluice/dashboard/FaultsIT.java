package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static com.microsoft.playwright.options.AriaRole.ALERT;
import static com.microsoft.playwright.options.AriaRole.BUTTON;
import static com.microsoft.playwright.options.AriaRole.HEADING;
import static com.microsoft.playwright.options.AriaRole.LINK;
import static com.microsoft.playwright.options.AriaRole.ROW;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Mouse;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Reply;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page says only what is true, and keeps the reader's place. */
class FaultsIT extends BrowserTest {
    private static final String PIXEL =
            "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

    private void submitToGroups(int groups) {
        api.submitAll(IntStream.range(0, groups)
                .mapToObj(number -> chat(number).put("group", "%s-%03d".formatted(name, number)))
                .toList());
    }

    private Locator alert() {
        return screen.dialog().getByRole(ALERT);
    }

    @Test
    void backAndReloadReturnToTheSamePlace() {
        api.setQueue(name, "paused", true);
        submit(150);
        open("tasks?" + inGroup);
        awaitGroupPage(name);
        assertThat(page).hasTitle("0% · " + name + " · Sluice");
        screen.press("Next");
        screen.sees(name + "-99");
        screen.press("Next");
        Locator task = screen.find(LINK, name + "-140");
        task.click();
        screen.press("Delete task");
        assertThat(screen.dialog()).containsText("The task is unfinished.");
        assertThat(page).hasTitle(name + "-140 · Sluice");

        page.goBack();
        assertThat(screen.dialog()).isHidden();
        assertThat(task).isFocused();
        assertThat(task).isInViewport();
        page.reload();
        assertThat(task).isInViewport();
        screen.sees("Page 3");
    }

    @Test
    void groupsShowTheirStateAndKeepTheirPagesAsTheyFinish() {
        api.setQueue(name, "paused", true);
        submitToGroups(60);
        open("groups?queue=" + name);
        assertThat(page.locator("main li .pill").getByText("Paused")).hasCount(25);
        screen.press("Next");
        api.setQueue(name, "paused", false);
        assertThat(page.locator("main li .pill").getByText("Finished")).hasCount(25);
        assertThat(page.locator("main li").first()).containsText(name + "-025");
        screen.follow(name + "-045");
        awaitGroupPage(name + "-045");
        page.goBack();
        assertThat(screen.find(LINK, name + "-045")).isInViewport();

        page.navigate("/#/usage?by=group&order=name&queue=" + name);
        screen.press("Next");
        assertThat(page.locator("tbody tr")).hasCount(10);
        screen.type("Search", " -007 ");
        page.keyboard().press("Enter");
        assertThat(page.locator("tbody tr")).hasCount(1);
        screen.follow(name + "-007 by model");
        assertThat(screen.find(ROW, name + " 1 7 0 3 Unknown")).isVisible();

        page.navigate("/#/tasks");
        page.locator("input[list=suggested-Group]").fill(name + "-05");
        assertThat(page.locator("datalist option")).hasCount(10);
        screen.type("Open by id", "  " + name + "-7\t");
        page.keyboard().press("Enter");
        assertThat(screen.find(HEADING, name + "-7")).isVisible();
    }

    @Test
    void aCorrectedFileIsQueuedFromTheSameDialog(@TempDir Path folder) throws IOException {
        Path file = folder.resolve(name + ".jsonl");
        Files.writeString(file, Bodies.text(object("custom_id", name, "body", object("input", "a"))));
        Files.setLastModifiedTime(file, FileTime.fromMillis(1_000_000_000));
        open("groups");
        screen.press("Upload");
        screen.fileField().setInputFiles(file);
        screen.press("Queue 1 task");
        assertThat(alert()).containsText("under Model above");

        String indented =
                line(0).toPrettyString() + "\n" + line(1).put("title", "}\"{").toPrettyString();
        Files.writeString(file, indented, StandardCharsets.UTF_16);
        screen.press("Queue 1 task");
        assertThat(alert()).containsText("has changed since you chose it");
        screen.fileField().setInputFiles(file);
        screen.press("Queue 2 tasks");
        screen.sees("Queued 2 tasks.");
    }

    private void upload(ObjectNode task) {
        screen.press("Upload");
        screen.chooseFile(name + ".jsonl", Bodies.text(task));
    }

    @Test
    void uploadAsksBeforeItReplacesOrPaysTwice() {
        api.complete(chat(0));
        open("");
        upload(chat(1).put("id", name + "-0"));
        screen.press("Queue 1 task");
        page.getByLabel("Replace those tasks").check();
        assertThat(screen.dialog()).not().containsText("?replace");
        screen.confirm("completed tasks with other content", "Queue 1 task");
        assertThat(Bodies.said(api.await(name + "-0", "completed"))).isEqualTo("prompt 1");

        upload(chat(2).without("id"));
        screen.confirm("Send this file only once.", "Queue 1 task");
        upload(chat(2).without("id"));
        screen.sees("You have sent this file before");
        screen.press("Queue 1 task");
        assertThat(page.getByLabel("Run and pay for them again")).isFocused();
        assertThat(api.ids(inGroup)).hasSize(2);
    }

    @Test
    void aRunThatFailedSaysWhyAndIsRetriedFromAnywhere() {
        String reason = "The colour is unknown. " + "It was looked for everywhere. ".repeat(8) + "Try ochre.";
        provider.answer(name, Reply.error(400, "invalid_value", reason));
        submit(2);
        open("tasks?" + inGroup);
        assertThat(screen.region("Progress")).containsText("All failed");
        assertThat(screen.region("Progress")).not().containsText("100%");

        page.navigate("/#/tasks");
        assertThat(screen.region("Why tasks failed")).containsText("Rejected: 2 tasks.");
        assertThat(screen.region("Why tasks failed")).containsText(reason);
        provider.answer(name, Reply.echo());
        screen.press("Retry failed");
        screen.confirm("Retry 2 failed tasks?", "Retry tasks");
        api.awaitCount(inGroup, "completed", 2);
        assertThat(screen.region("Why tasks failed")).isHidden();
        assertThat(page.locator("main :focus, main:focus")).hasCount(1);
    }

    @Test
    void aHangingProviderIsToldOfAndADoubleClickOnlyCancels() {
        provider.answer(name, Reply.stall());
        api.submit(chat(0));
        provider.awaitCalls(name, 1);
        // The silence would take a quarter of a minute, so the page is told that it began a minute earlier.
        page.addInitScript("""
                const parse = JSON.parse;
                JSON.parse = (text) => parse(text, (key, value) => key === "silentFor" && value ? value + 60000 : value);""");
        open("");
        screen.sees("default/" + name + " has 1 request in flight");
        screen.sees("No answer for 1 min");

        page.navigate("/#/task?id=" + name + "-0");
        screen.find(BUTTON, "Cancel task").click();
        screen.find(BUTTON, "Retry task").hover();
        page.mouse().down(new Mouse.DownOptions().setClickCount(2));
        page.mouse().up(new Mouse.UpOptions().setClickCount(2));
        screen.press("Delete task");
        screen.confirm("Delete 1 task?", "Delete for good");
        assertThat(provider.calls(name)).hasSize(1);
    }

    @Test
    void limitsAreReadAsMeantOrRefusedByTheirLabels() {
        open("tasks?queue=" + name);
        screen.press("Limits");
        screen.type("Starts per window", "5");
        screen.press("Save");
        assertThat(alert()).containsText("Fill in both, or neither.");
        screen.type("Starts per window", "");
        screen.type("Tasks at a time", "0");
        screen.press("Save");
        assertThat(alert()).containsText("Tasks at a time must be");
        screen.type("Tasks at a time", "");
        screen.type("Token budget", "2,5M");
        screen.press("Save");
        assertThat(alert()).containsText("Token budget must be a whole number");
        screen.type("Token budget", "2M");
        screen.type("Budget in dollars", "$1,200.50");
        screen.confirm("Limits of", "Save");

        screen.sees("$0.00 spent of $1,200.50");
        assertThat(api.setQueue(name).path("tokenBudget").asLong()).isEqualTo(2_000_000);
    }

    @Test
    void aGroupIsOneWhateverItsQueuesAndIsDeletedByItsRealCount() {
        api.setQueue(name, "paused", true);
        api.submitAll(List.of(chat(0), chat(1).put("queue", "bulk")));
        open("groups?search=" + name);
        assertThat(page.locator("main li")).hasText(Pattern.compile("in bulk and " + name + ".*1 of 2 tasks"));
        page.navigate("/#/tasks?queue=bulk&" + inGroup);
        screen.sees("only the part of the group that is in bulk");
        screen.follow("Show all of it");
        assertThat(page.locator("tbody tr")).hasCount(2);
        screen.press("Delete group");
        assertThat(screen.dialog()).containsText("1 unfinished task");

        api.setQueue(name, "paused", false);
        assertThat(screen.dialog()).containsText("Delete 2 tasks?");
        api.complete(chat(2));
        screen.confirm("Delete 3 tasks?", "Delete for good");
        screen.sees("Deleted 3 tasks.");
        assertThat(api.ids(inGroup)).isEmpty();
    }

    @Test
    void aLongConversationShowsItsEndAndIsFetchedOnce() {
        JsonNode call = object("id", "c", "type", "function", "function", object("name", "paint", "arguments", "{}"));
        JsonNode message = object(
                "role", "assistant", "content", "It is red", "reasoning_content", "Hmm.", "tool_calls", List.of(call));
        provider.answer(
                name, Reply.of(200, object("choices", List.of(object("message", message, "finish_reason", "length")))));
        ObjectNode task = chat(0);
        var messages = task.withObject("input").putArray("messages");
        IntStream.range(0, 60).forEach(turn -> messages.add(object("role", "user", "content", "turn " + turn)));
        List<JsonNode> parts = List.of(
                object("type", "image_url", "image_url", object("url", PIXEL)),
                object("type", "text", "text", "Which colour?"));
        messages.add(object("role", "user", "content", parts));
        api.complete(task);
        List<String> fetched = new ArrayList<>();
        page.onRequest(request -> fetched.add(request.url()));

        open("tasks?" + inGroup);
        awaitGroupPage(name);
        assertThat(page.locator("tbody")).containsText("The answer stops at the output cap.");
        screen.follow(name + "-0");

        assertThat(page.getByText("Which colour?")).isInViewport();
        assertThat(page.getByText("It is red")).isInViewport();
        assertThat(screen.region("Input").locator("img")).hasJSProperty("naturalWidth", 1);
        assertThat(screen.region("Result")).containsText("Calls paint");
        assertThat(page.locator("main")).not().containsText(Pattern.compile("base64|Hmm|Completed"));
        screen.press("Show 56 earlier messages");
        screen.sees("turn 30");
        page.waitForResponse("**/requests", () -> {});
        assertThat(fetched)
                .filteredOn(url -> url.endsWith("/api/tasks/" + name + "-0"))
                .hasSize(1);
    }

    @Test
    void aFilteredResponseSaysSoAndKeepsItsReasoningOutOfTheWay() {
        JsonNode reasoning = object("type", "reasoning", "summary", List.of(), "encrypted_content", "QUJD".repeat(500));
        JsonNode text = object("type", "output_text", "text", "It begins");
        JsonNode message = object("type", "message", "role", "assistant", "content", List.of(text));
        ObjectNode response =
                object("object", "response", "status", "incomplete", "output", List.of(reasoning, message));
        provider.answer(name, Reply.of(200, response.set("incomplete_details", object("reason", "content_filter"))));
        api.complete(chat(0).put("type", "responses").set("input", object("model", name, "input", "And then?")));

        open("task?id=" + name + "-0");

        screen.sees("A content filter stopped the answer.");
        assertThat(screen.region("Input")).containsText("And then?");
        assertThat(screen.region("Result")).containsText(Pattern.compile("Reasoning.*It begins"));
        assertThat(page.locator("main")).not().containsText(Pattern.compile("QUJD|Completed"));
    }

    @Test
    void namesCanBeReadOnANarrowScreenAndLockNeedsNoServer() {
        api.setQueue(name, "paused", true);
        api.complete(chat(0).put("queue", "bulk"));
        submit(2);
        page.setViewportSize(320, 640);
        open("");
        for (String place : List.of("", "usage?by=group&search=" + name, "tasks?" + inGroup)) {
            page.navigate("/#/" + place);
            Locator link = page.locator("main a").getByText(name).last();
            page.waitForCondition(
                    () -> (Boolean) link.evaluate("link => link.offsetWidth > 50 && link.offsetHeight < 30"));
            fitsItsWindow();
        }

        page.context().setOffline(true);
        screen.press("Lock");
        assertThat(page.getByLabel("API key")).isVisible();
        assertThat(page.locator("body")).not().containsText(name);
    }
}
