package dev.sluice.faults;

import dev.sluice.faults.History.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Follows a tenant's events, and resumes on any replica when its stream ends, and now and then when it does not. */
final class Follower {
    /** The id of each tenant's last task. */
    static final String LAST = "last";

    final List<Event> events = new ArrayList<>();

    private final Deployment service;
    private final String tenant;
    private final Random random;
    private long lastId;
    private int leftInStream;
    private boolean done;

    Follower(Deployment service, String tenant, Random random) {
        this.service = service;
        this.tenant = tenant;
        this.random = random;
    }

    static boolean isLast(Event event) {
        return History.nameOf(event.task()).equals(LAST) && History.isFinal(event.status());
    }

    void followToTheLast(BooleanSupplier goOn) {
        while (!done && goOn.getAsBoolean()) {
            service.sleep(random.nextInt(2000));
            leftInStream = random.nextInt(1, 300);
            service.follow(random.nextInt(service.replicas()), tenant, lastId, this::take);
        }
    }

    private boolean take(Event event) {
        events.add(event);
        lastId = event.id();
        done = isLast(event);
        return !done && --leftInStream > 0;
    }
}
