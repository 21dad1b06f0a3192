package dev.sluice.model;

import dev.sluice.support.Scheduler;
import java.time.Duration;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;

/** When a budget starts again from nothing. Days count from the epoch, in UTC. */
public enum Renewal {
    NEVER(null),
    DAILY("day"),
    MONTHLY("month");

    private final @Nullable String per;

    Renewal(@Nullable String per) {
        this.per = per;
    }

    /** Its name in the API. */
    public @Nullable String per() {
        return per;
    }

    public static long dayOf(long time) {
        return Duration.ofMillis(time).toDays();
    }

    /** The first day of the period that holds this one. */
    public long firstDay(long day) {
        return switch (this) {
            case NEVER -> 0;
            case DAILY -> day;
            case MONTHLY -> LocalDate.ofEpochDay(day).withDayOfMonth(1).toEpochDay();
        };
    }

    /** The time at which the period that began on this day ends. */
    public long end(long firstDay) {
        LocalDate first = LocalDate.ofEpochDay(firstDay);
        LocalDate next = this == DAILY ? first.plusDays(1) : first.plusMonths(1);
        return this == NEVER
                ? Scheduler.NEVER
                : Duration.ofDays(next.toEpochDay()).toMillis();
    }
}
