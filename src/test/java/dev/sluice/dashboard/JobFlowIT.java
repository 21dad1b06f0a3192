package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static com.microsoft.playwright.options.AriaRole.ALERT;
import static com.microsoft.playwright.options.AriaRole.COMBOBOX;
import static com.microsoft.playwright.options.AriaRole.FIGURE;
import static com.microsoft.playwright.options.AriaRole.GROUP;
import static com.microsoft.playwright.options.AriaRole.LISTITEM;
import static com.microsoft.playwright.options.AriaRole.ROW;
import static com.microsoft.playwright.options.AriaRole.TEXTBOX;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.microsoft.playwright.Download;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Reply;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** What someone with a spreadsheet does, and what an operator sets up for them. */
class JobFlowIT extends BrowserTest {
    private static String tickets(int rows) {
        return "Id,# Ticket Text\n"
                + IntStream.rangeClosed(1, rows)
                        .mapToObj(row -> "%03d,\"Help, number %d\"\n".formatted(row, row))
                        .collect(Collectors.joining());
    }

    private void chooseModel(String model) {
        screen.find(COMBOBOX, "Model").selectOption("Another, by its name…");
        screen.type("Its name", model);
    }

    @Test
    void aTableGoesFromItsDropToItsDownload() throws IOException {
        Reply answer =
                Reply.saying("{\"topic\": \"billing\", \"urgent\": true}").withAmpleQuota();
        Reply refusal = Reply.error(400, "invalid_value", "Not today.");
        provider.on(name, call -> call.prompt().endsWith("number 27") ? refusal : answer);
        page.addInitScript("window.showSaveFilePicker = undefined");
        open("jobs");
        screen.dropFile(name + ".csv", tickets(30));
        assertThat(screen.region("Table")).containsText("30 rows, 2 columns");
        assertThat(screen.find(ROW, "002 Help, number 2")).isVisible();

        screen.find(TEXTBOX, "Prompt").fill("Sort {{Tikcet}}");
        assertThat(page.getByRole(ALERT)).containsText("The prompt of step 1 uses \"Tikcet\"");
        screen.find(TEXTBOX, "Prompt").fill("Sort: ");
        screen.press("# Ticket Text");
        screen.press("Next row");
        assertThat(screen.find(GROUP, "Filled in")).containsText("Sort: Help, number 2");
        chooseModel(name);
        screen.press("Add a field");
        screen.type("Answer field", "topic");
        screen.find(COMBOBOX, "Kind").selectOption("One of…");
        screen.type("Choices", "billing, bug");
        screen.press("Add a field");
        screen.type("Answer field", "urgent");
        screen.find(COMBOBOX, "Kind").last().selectOption("Yes or no");
        page.reload();
        screen.press("Try 20 rows");

        assertThat(screen.find(ROW, "20 020 Help, number 20 billing Yes Completed Unknown"))
                .isVisible();
        assertThat(screen.region("Run")).containsText(Pattern.compile("Rows to run\\s*10.*Likely cost\\s*Unknown"));
        screen.press("Set its price");
        screen.type("Input", "1000");
        screen.type("Output", "1000");
        screen.confirm("Price of " + name, "Save");
        assertThat(screen.region("Run")).containsText(Pattern.compile("Likely cost\\s*\\$0\\.\\d\\d"));
        page.getByLabel("Flex").check();
        screen.type("Budget in dollars", "0.01");
        screen.press("Run 10 rows");
        screen.press("Raise the budget");
        screen.type("Budget in dollars", "500");
        screen.confirm("of $0.01", "Save");

        assertThat(screen.region("Why rows failed")).containsText("Not today.");
        provider.answer(name, answer);
        screen.press("Retry failed");
        screen.confirm("Retry 1 failed row?", "Retry rows");
        screen.press("Next");
        assertThat(screen.find(ROW, "21 021 Help, number 21 billing Yes Completed $0.01"))
                .isVisible();
        screen.press("Download the table");
        screen.find(COMBOBOX, "Format").selectOption("CSV");
        Download download = page.waitForDownload(() -> screen.confirm("Download 30 rows", "Download"));

        assertThat(Files.readAllLines(download.path()))
                .hasSize(31)
                .anyMatch(line -> line.startsWith("027,\"Help, number 27\",billing,true,completed"));
        assertThat(provider.calls(name)).hasSize(31);
        assertThat(provider.calls(name).get(30).json().path("service_tier").asText())
                .isEqualTo("flex");
        assertThat(screen.region("Progress")).containsText("of $500.00");
        screen.find(TEXTBOX, "Prompt").fill("Sort anew: {{Id}}");
        screen.sees("30 answered rows will run again");
        screen.press("Undo the change");
        screen.sees("Every row has its answer.");
    }

    @Test
    void aBudgetThatOnlySlowsAJobIsNotSpentAndALongestAnswerEasesIt() throws IOException {
        api.put("/api/prices/" + name, object("input", 0, "output", 10)).expect(200);
        provider.answer(name, Reply.stall());
        var job = new JobClient(api, name);
        job.steps(JobClient.step("answer", name, "{{Town}}"));
        job.rows("{\"Town\": \"Ayr\"}", "{\"Town\": \"Rye\"}");
        page.addInitScript("window.showSaveFilePicker = undefined");
        // The estimate comes only after the budget is typed, and must leave it there.
        List<Route> dryRuns = new ArrayList<>();
        page.route(url -> url.contains("dryRun"), dryRuns::add, new Page.RouteOptions().setTimes(1));
        open("job?name=" + name);

        screen.sees("The prompt has no Longest answer");
        screen.type("Budget in dollars", "2");
        page.waitForCondition(() -> !dryRuns.isEmpty());
        dryRuns.get(0).resume();
        screen.sees("Likely cost");
        assertThat(screen.find(TEXTBOX, "Budget in dollars").inputValue()).isEqualTo("2");
        screen.press("Run 2 rows");
        screen.sees("$0.00 spent and $1.28 reserved of $2.00");
        screen.sees("job " + name + ": requests in flight have reserved");
        assertThat(page.locator("main")).not().containsText(Pattern.compile("Raise the budget|max_tokens"));

        screen.press("Stop");
        page.getByLabel("Also abort").check();
        screen.confirm("Cancel 2 rows?", "Cancel rows");
        provider.answer(name, Reply.echo());
        screen.find(COMBOBOX, "Longest answer").selectOption("200");
        screen.press("Try 2 rows");
        screen.press("Download the table");
        Download download = page.waitForDownload(() -> screen.confirm("Download 2 rows", "Download"));

        assertThat(provider.calls(name).get(2).json().path("max_tokens").asInt())
                .isEqualTo(200);
        try (var workbook = new ZipFile(download.path().toFile())) {
            assertThat(workbook.getInputStream(workbook.getEntry("xl/worksheets/sheet1.xml")))
                    .asString(StandardCharsets.UTF_8)
                    .contains("Rye");
        }
    }

    @Test
    void aRateThatWasLeftOutFollowsACorrectedPrice() {
        api.put("/api/prices/" + name, object("input", 15, "output", 60, "cacheWrite", 20))
                .expect(200);
        open("prices?search=" + name);

        screen.press("Edit the price of " + name);
        screen.type("Input", "0.15");
        screen.confirm("Price of " + name, "Save");

        JsonNode price = api.get("/api/prices?model=" + name).json().at("/items/0");
        assertThat(price.path("cachedInput").asDouble()).isEqualTo(0.15);
        assertThat(price.path("cacheWrite").asDouble()).isEqualTo(20);
    }

    @Test
    void uploadTakesATableAndAsksInItsOwnWordsWhatItCannotTell() {
        open("groups");
        screen.press("Upload");
        screen.chooseFile(name + ".csv", "Town,Inn\nKöln,Zum Löwen\n".getBytes(StandardCharsets.ISO_8859_1));
        assertThat(screen.dialog().getByRole(ALERT)).containsText("under Encoding.");
        screen.find(COMBOBOX, "Encoding").selectOption("Western European");
        screen.press("Read the table");
        assertThat(screen.find(ROW, "Köln Zum Löwen")).isVisible();

        screen.press("Edit as JSON");
        JsonNode first = JobClient.step("first", name, "{{Town}}").set("params", object("temperature", 0));
        screen.find(TEXTBOX, "Steps").fill("[" + first + "]");
        screen.confirm("Steps as JSON", "Use these steps");
        screen.press("Add a step");
        screen.find(TEXTBOX, "Prompt").nth(1).fill("After ");
        screen.press("first");
        screen.press("Try 1 row");

        assertThat(screen.region("Answers")).containsText("After Köln");
        assertThat(provider.calls(name).get(0).json().has("temperature")).isTrue();
    }

    @Test
    void aTenantsKeyShowsItsOwnWorkAlone() {
        api.put("/api/prices/" + name, object("input", 1, "output", 1)).expect(200);
        api.complete(chat(0));
        open("tenants");
        screen.press("Add a tenant");
        screen.type("Name", name);
        screen.type("Budget in dollars", "40");
        screen.confirm("Add a tenant", "Save");
        screen.find(LISTITEM, "Tenant " + name).getByText("Keys").click();
        screen.type("Name of a new key", "laptop");
        screen.press("Create a key");
        String key = page.getByLabel("The new key").inputValue();
        sluice.client().withKey(key).complete(line(1).put("queue", "bulk").put("group", "theirs"));
        screen.press("Close");
        screen.follow(name);
        screen.sees("You are in the tenant " + name);
        assertThat(screen.region("Groups").getByRole(LISTITEM)).hasText(Pattern.compile("theirs"));

        Page theirs = CHROMIUM.newTab(api.uri("/"));
        var theirScreen = new Screen(theirs);
        theirs.navigate("/");
        theirScreen.enterKey(key);
        assertThat(theirScreen.region("Progress")).containsText("of $40.00");
        theirScreen.follow("theirs");
        assertThat(theirs.locator("tbody tr")).hasText(Pattern.compile(name + "-1"));
        assertThat(theirs.locator("nav")).not().containsText(Pattern.compile("Tenants|Prices"));

        page.goBack();
        screen.find(LISTITEM, "Tenant " + name).getByText("Keys").click();
        screen.press("Revoke");
        screen.press("Revoke for good");
        assertThat(theirs.getByLabel("API key")).isVisible();
    }

    @Test
    void showsAPoolsMembersAndWhatEachDayCost() {
        String model = "pooled-" + name;
        api.put("/api/prices/" + model, object("input", 1000, "output", 1000)).expect(200);
        provider.on(
                call -> call.path().startsWith("/EAST"), call -> Reply.error(401, "invalid_api_key", "Unknown key."));
        api.submitAll(IntStream.range(0, 6)
                .mapToObj(number -> Bodies.chatTask(model, "prompt").put("group", name))
                .toList());
        api.awaitCount(inGroup, "completed", 6);
        open("");
        assertThat(screen.find(LISTITEM, "Member east")).containsText("Provider key refused");
        assertThat(screen.find(LISTITEM, "Member west")).containsText("answers a minute");

        page.navigate("/#/usage?" + inGroup);
        assertThat(screen.find(FIGURE, "Dollars a day")).containsText("$0.06");
        page.navigate("/#/prices?search=" + model);
        assertThat(page.locator("tbody")).containsText("$1,000.00");
    }

    @Test
    void findsANoteByItsMeaning() {
        provider.answer(name, Reply.saying("{\"title\": \"Dry pool\", \"summary\": \"It ran dry.\"}"));
        JsonNode input = object("text", "Text.", "collection", name, "chatModel", name, "embeddingModel", "e" + name);
        api.complete(object("type", "digest", "queue", name, "input", input));
        open("notes");
        page.getByLabel("Question or words").fill("dry");
        screen.press("Search");
        screen.follow("Dry pool");
        assertThat(screen.region("Result")).containsText("It ran dry.");
    }
}
