package dev.sluice.store;

import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Controls;
import java.util.function.Consumer;

/** What every replica has committed, for a class that follows it in memory. */
public interface Commits {
    /** The listener is called on the event loop, until the returned action is run. */
    Runnable listen(Consumer<Commit> listener);

    /** The controls as of the last commit that this replica knows. */
    Controls controls();
}
