package dev.sluice.store;

import dev.sluice.task.Event;
import dev.sluice.task.Task;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has reached the disk. Listeners get these in the order of their events.
 *
 * @param own whether this replica made the changes
 */
public record Commit(List<Change> changes, Controls controls, boolean own) {
    /**
     * An event with the row that it left. From another replica, the row comes only with a task that is still queued.
     */
    public record Change(Event event, @Nullable Task task) {}
}
