package dev.sluice.tenants;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.JobClient;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** One of everything that a tenant can own. Each name that it chose begins with "owned", and each text is the secret. */
record Holdings(Team team, String secret, String file, String batch, String output, String response, String key) {
    private static final double BUDGET = 4711.25;

    static Holdings of(Team team) {
        Client api = team.api();
        String secret = "confidential-" + UUID.randomUUID();
        api.complete(Team.task("owned-done", secret).put("title", secret));
        api.complete(Team.task("owned-grouped", secret).put("group", "owned-group"));
        api.await(api.submit(Team.task("owned-failed", TenantsIT.REFUSED + secret)), "failed");
        api.submit(Team.later("owned-later", secret).put("title", secret).put("group", "owned-waiting"));
        api.complete(Team.digest("owned-digest", secret, "owned-notes"));
        api.put("/api/groups/budgeted", object("budget", object("usd", BUDGET))).expect(200);
        var job = new JobClient(api, "owned-job");
        job.steps(JobClient.step("reply", "m", "{{text}} " + secret));
        job.rows("text", secret);
        job.run();
        String file = Team.upload(api, secret).expect(200).path("id").asText();
        JsonNode batch = team.runBatch(file);
        JsonNode response =
                api.post("/v1/responses", object("model", "m", "input", secret)).expect(200);
        return new Holdings(
                team,
                secret,
                file,
                batch.path("id").asText(),
                batch.path("output_file_id").asText(),
                response.path("id").asText(),
                team.api().equals(team.operator())
                        ? "key_none"
                        : team.newKey("owned-key", false).path("id").asText());
    }

    /** Whatever would show that somebody has seen any of it. */
    List<String> traces() {
        return List.of(
                secret, "owned-", String.valueOf(BUDGET), file, batch, output, response, key, team.name() + "\"");
    }

    List<String> state() {
        return Stream.of(
                        "/api/tasks",
                        "/api/groups",
                        "/api/groups/budgeted",
                        "/api/jobs",
                        "/v1/files",
                        "/v1/batches",
                        "/api/me")
                .map(path -> team.api().get(path).expect(200).toString())
                .toList();
    }
}
