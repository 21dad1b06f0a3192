package dev.sluice.quota.health;

import java.util.ArrayList;
import java.util.List;

/** The latest failure of each of the last few different tasks, oldest first. */
public final class RecentTasks {
    private record Failure(long taskKey, long ordinal, long at) {}

    private final List<Failure> failures = new ArrayList<>();
    private final int capacity;

    public RecentTasks(int capacity) {
        this.capacity = capacity;
    }

    public void add(long taskKey, long ordinal, long now) {
        failures.removeIf(failure -> failure.taskKey == taskKey);
        if (failures.size() == capacity) {
            failures.remove(0);
        }
        failures.add(new Failure(taskKey, ordinal, now));
    }

    void forgetBefore(long ordinal) {
        if (!failures.isEmpty()) {
            failures.removeIf(failure -> failure.ordinal < ordinal);
        }
    }

    void forgetOlderThan(long at) {
        failures.removeIf(failure -> failure.at < at);
    }

    public void clear() {
        failures.clear();
    }

    public int size() {
        return failures.size();
    }

    /** Whether the last {@code count} failures were sent one right after the other, in any order. */
    boolean adjacent(int count) {
        var ordinals = failures.subList(failures.size() - count, failures.size()).stream()
                .mapToLong(Failure::ordinal)
                .summaryStatistics();
        return ordinals.getMax() - ordinals.getMin() < count;
    }
}
