package dev.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.Deployment.Call;
import dev.sluice.faults.Deployment.Response;
import dev.sluice.faults.History.Intent;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Verb;
import dev.sluice.testing.Patience;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/** Makes the callers' calls, on any replica and whatever is being done to it, and notes what they did and were told. */
final class Journal {
    static final long BRIEFLY_MS = 2000;

    private static final int TRIES = 3;

    /** The last response to a call. {@code certain} is whether that was the only one that can have taken effect. */
    record Told(Response response, boolean certain) {}

    final Deployment service;
    final Queue<Order> orders = new ConcurrentLinkedQueue<>();
    final Queue<Intent> intents = new ConcurrentLinkedQueue<>();
    final Queue<Sighting> sightings = new ConcurrentLinkedQueue<>();
    final Queue<String> erased = new ConcurrentLinkedQueue<>();
    final Queue<String> findings = new ConcurrentLinkedQueue<>();

    Journal(Deployment service) {
        this.service = service;
    }

    /** Any status but a 2xx, a 503 and those {@code expected} is a finding. */
    Response once(int replica, Call call, int... expected) {
        Response response = service.call(replica, call);
        if (!response.ok()
                && !unanswered(response)
                && IntStream.of(expected).noneMatch(status -> status == response.status())) {
            findings.add("answers: " + response + " to " + call);
        }
        if (!List.of(call.tenant()).containsAll(Marks.tenantsIn(response.body()))) {
            findings.add("tenants: " + response + " to " + call);
        }
        return response;
    }

    /** Sends a call a few times, as the manual tells clients to after a 503 or no answer, and then gives up. */
    Told attempt(Random random, String tenant, String method, String path, String body, int... expected) {
        return send(random, new Call(tenant, method, path, body, BRIEFLY_MS), TRIES, expected);
    }

    /** Sends a call until it is answered. It does not hang up, so no frozen replica can act on it afterwards. */
    Told insist(Random random, String tenant, String method, String path, String body, int... expected) {
        Told told = send(
                random, new Call(tenant, method, path, body, Patience.LIMIT.toMillis()), Integer.MAX_VALUE, expected);
        assertThat(unanswered(told.response))
                .as("%s %s is never answered", method, path)
                .isFalse();
        return told;
    }

    JsonNode read(Random random, String tenant, String path) {
        return insist(random, tenant, "GET", path, "").response.json();
    }

    /** Insists on a call that changes the work in a scope. One that was plainly refused has changed nothing. */
    Response change(
            Random random, Verb verb, String scope, String tenant, String method, String path, int... expected) {
        long from = service.now();
        Told told = insist(random, tenant, method, path, "", expected);
        if (told.response.ok() || !told.certain) {
            intents.add(new Intent(verb, scope, from, service.now()));
        }
        return told.response;
    }

    private Told send(Random random, Call call, int mostTries, int[] expected) {
        long end = service.now() + 2 * Patience.LIMIT.toMillis();
        for (int tries = 1; ; tries++) {
            Response response = once(random.nextInt(service.replicas()), call, expected);
            if (!unanswered(response) || tries == mostTries || service.now() > end) {
                return new Told(response, tries == 1 && !unanswered(response));
            }
            service.sleep(100);
        }
    }

    private static boolean unanswered(Response response) {
        return response.status() == 0 || response.status() == 503;
    }
}
