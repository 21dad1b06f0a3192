package dev.sluice.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Loss;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Patience;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The service under test and the time that it runs on: real processes, or one on a stepped clock. */
interface Deployment extends AutoCloseable {
    /** A call in a tenant's name. The caller hangs up after {@code patienceMs}. */
    record Call(String tenant, String method, String path, String body, long patienceMs) {}

    /** With the status 0 there was no answer, and the call may or may not have taken effect. */
    record Response(int status, String body) {
        static final Response NONE = new Response(0, "");

        boolean ok() {
            return status / 100 == 2;
        }

        JsonNode json() {
            return Bodies.parse(body);
        }
    }

    UnreliableProvider provider();

    /** Where the provider, which also receives callbacks, is reached. */
    String providerUrl();

    long now();

    void sleep(long millis);

    /** Waits for something that must come once no fault is under way, and returns whether it did. */
    default boolean await(BooleanSupplier done) {
        long end = now() + 2 * Patience.LIMIT.toMillis();
        while (!done.getAsBoolean()) {
            if (now() > end) {
                return false;
            }
            sleep(50);
        }
        return true;
    }

    /** Runs a caller beside the others. */
    CompletableFuture<?> spawn(Runnable caller);

    void join(CompletableFuture<?> caller);

    int replicas();

    Response call(int replica, Call call);

    /** Passes on the tenant's events after this id, until the stream ends or {@code goOn} says no. */
    void follow(int replica, String tenant, long after, Predicate<Event> goOn);

    /** Does the fault, to the dispatcher or else to a bystander, undoes it, and waits until all are ready. */
    void suffer(Fault fault, boolean dispatcher, Random random);

    List<Loss> losses();

    /** How long an answer may take from the provider to the disk. */
    long commitLagMs();

    /** Ends the service as a crash would, and returns all that is left in its store. */
    Remains remains();

    @Override
    void close();
}
