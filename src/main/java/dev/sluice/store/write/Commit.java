package dev.sluice.store.write;

import dev.sluice.model.Event;
import dev.sluice.model.Task;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has reached the disk. Listeners get these in the order of their events.
 *
 * @param own whether this replica made the changes
 */
public record Commit(List<Change> changes, Controls controls, boolean own) {
    /** An event, and its task's row after it. For another replica's event, the row is there only if still queued. */
    public record Change(Event event, @Nullable Task task) {}
}
