package dev.sluice.faults;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.faults.History.Cancel;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Sighting;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Clients that submit, wait and cancel on any replica, whatever is being done to it, and note what they are told. */
final class Callers implements AutoCloseable {
    private static final int CALLERS = 4;
    private static final int TRIES = 3;
    private static final int TASKS_IN_A_GROUP = 100;
    private static final int TASK_TIMEOUT_SECONDS = 4;
    private static final int OUTPUT_CAP = 8;

    final Queue<Order> orders = new ConcurrentLinkedQueue<>();
    final Queue<Cancel> cancels = new ConcurrentLinkedQueue<>();
    final Queue<Sighting> sightings = new ConcurrentLinkedQueue<>();
    final Queue<String> surprises = new ConcurrentLinkedQueue<>();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Fleet fleet;
    private final AtomicInteger tasks = new AtomicInteger();
    private final List<CompletableFuture<?>> running = new ArrayList<>();
    private volatile boolean stopped;

    Callers(Fleet fleet) {
        this.fleet = fleet;
    }

    void start(Random seeds) {
        seeds.longs(CALLERS).forEach(seed -> running.add(inBackground(() -> callUntilStopped(new Random(seed)))));
    }

    /** Returns the id of a new, urgent task once it has finished, which shows that work goes on. */
    String finishOne(Random random) {
        ObjectNode task = newTask(Limits.OPEN).put("priority", 1);
        String id = task.path("id").asText();
        eventually(() -> assertThat(submit(List.of(task), random))
                .as("%s is acknowledged", id)
                .isTrue());
        eventually(() -> assertThat(await(id, random)).as("%s has finished", id).isTrue());
        return id;
    }

    void setBudget(long tokens, Random random) {
        call("PUT", "/api/queues/" + Limits.BUDGETED, Bodies.text(Bodies.object("tokenBudget", tokens)), random);
    }

    /** Cancels what waits behind the limits that would take long to admit it. */
    void cancelBacklog(Random random) {
        for (String queue : List.of(Limits.PACED, Limits.BUDGETED, Limits.BY_REQUESTS, Limits.BY_TOKENS)) {
            cancels.add(new Cancel(queue));
            eventually(() -> assertThat(call("POST", "/api/queue/cancel?running=true&queue=" + queue, "", random))
                    .isPresent());
        }
    }

    @Override
    public void close() {
        stopped = true;
        running.forEach(CompletableFuture::join);
    }

    private boolean callUntilStopped(Random random) {
        while (!stopped) {
            int size = random.nextInt(6) == 0 ? random.nextInt(2, 8) : 1;
            List<ObjectNode> order =
                    Stream.generate(() -> randomTask(random)).limit(size).toList();
            boolean acknowledged = submit(order, random);
            LockSupport.parkNanos(Duration.ofMillis(random.nextInt(1200)).toNanos());
            if (acknowledged) {
                followUp(order.get(0), random);
            }
        }
        return true;
    }

    private void followUp(JsonNode task, Random random) {
        String id = task.path("id").asText();
        int choice = random.nextInt(100);
        if (choice < 15) {
            cancels.add(new Cancel(id));
            call("POST", Client.taskPath(id) + "/cancel", "", random).ifPresent(this::note);
        } else if (choice < 16) {
            String group = task.path("group").asText();
            cancels.add(new Cancel(group));
            call("POST", "/api/queue/cancel?running=" + random.nextBoolean() + "&group=" + group, "", random);
        } else if (choice < 35) {
            await(id, random);
        }
    }

    private ObjectNode randomTask(Random random) {
        int choice = random.nextInt(Limits.QUEUES.size() + 2);
        String queue = Limits.QUEUES.get(choice % Limits.QUEUES.size());
        return newTask(queue).put("maxRetries", random.nextInt(8) == 0 ? 0 : 3);
    }

    private ObjectNode newTask(String queue) {
        int number = tasks.getAndIncrement();
        ObjectNode task = Bodies.chatTask(Limits.modelOf(queue), "t" + number);
        task.withObjectProperty("input").put("max_tokens", OUTPUT_CAP);
        return task.put("id", "t" + number)
                .put("queue", queue)
                .put("group", "g" + number / TASKS_IN_A_GROUP)
                .put("timeout", TASK_TIMEOUT_SECONDS);
    }

    private boolean submit(List<ObjectNode> order, Random random) {
        Optional<JsonNode> answer = order.size() == 1
                ? call("POST", "/api/tasks", Bodies.text(order.get(0)), random)
                : call("POST", "/api/tasks/bulk", Bodies.lines(order), random);
        orders.add(new Order(Bodies.each(order, "id"), answer.isPresent()));
        return answer.isPresent();
    }

    private boolean await(String id, Random random) {
        return call("GET", Client.taskPath(id) + "?wait=1", "", random)
                .map(this::note)
                .orElse(false);
    }

    /** Returns whether the task has finished. */
    private boolean note(JsonNode task) {
        String status = task.path("status").asText();
        return History.isFinal(status)
                && sightings.add(new Sighting(task.path("id").asText(), status, Bodies.said(task)));
    }

    /** Sends the same call again after a 503 or no answer, as the manual tells clients to. */
    private Optional<JsonNode> call(String method, String path, String body, Random random) {
        for (int tries = 0; tries < TRIES; tries++) {
            HttpRequest request = HttpRequest.newBuilder(fleet.any(random).uri(path))
                    .method(method, BodyPublishers.ofString(body))
                    .header("Content-Type", path.endsWith("/bulk") ? Client.JSON_LINES : Client.JSON)
                    .timeout(Duration.ofSeconds(2))
                    .build();
            try {
                HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
                if (response.statusCode() == 200 || response.statusCode() == 202) {
                    return Optional.of(Bodies.parse(response.body()));
                }
                if (response.statusCode() != 503) {
                    surprises.add(response + " " + response.body());
                }
            } catch (IOException noAnswer) {
                // The call may or may not have taken effect.
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
        return Optional.empty();
    }
}
