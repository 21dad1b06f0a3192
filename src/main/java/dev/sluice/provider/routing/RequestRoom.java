package dev.sluice.provider.routing;

import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.Footprint;
import dev.sluice.support.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * The sockets and the memory that requests in flight take, at all providers together. A model that has most of the
 * requests leaves a little of both, so that one whose provider hangs does not stop the others.
 */
final class RequestRoom {
    private static final int PART_OF_SOCKETS_LEFT = 32;
    private static final int PART_OF_RESERVE_LEFT = 8;

    private static final Waiting NO_SOCKET = new Waiting(
            Reason.CAPACITY, Waiting.INDEFINITELY, "Sluice has as many connections as its limit on open files allows");
    private static final Waiting NO_MEMORY =
            new Waiting(Reason.CAPACITY, Waiting.INDEFINITELY, "Sluice runs as many tasks as its memory allows");

    private final MemoryBudget.Claim claim;
    private final long mostSockets;
    private long sockets;
    private long bytes;
    private int requests;

    RequestRoom(MemoryBudget memory, int mostSockets) {
        this.claim = memory.claim(MemoryBudget.Use.TASKS);
        this.mostSockets = (long) mostSockets * Footprint.A_SOCKET;
    }

    /** Null if there is room for another request to a model that has so many in flight. */
    @Nullable
    Waiting check(Footprint request, int ofItsModel) {
        boolean leavesSome = 2 * ofItsModel > requests;
        if (sockets + request.sockets() > mostSockets - (leavesSome ? mostSockets / PART_OF_SOCKETS_LEFT : 0)) {
            return NO_SOCKET;
        }
        // Tasks with steps may fill the budget before they ask anything, and free it only by asking.
        boolean assured = bytes < claim.reserve();
        return assured || request.bytes() + (leavesSome ? claim.reserve() / PART_OF_RESERVE_LEFT : 0) <= claim.room()
                ? null
                : NO_MEMORY;
    }

    void enter(Footprint request) {
        count(request, 1);
    }

    void leave(Footprint request) {
        count(request, -1);
    }

    private void count(Footprint request, int sign) {
        requests += sign;
        sockets += (long) sign * request.sockets();
        bytes += sign * request.bytes();
        claim.set(bytes);
    }
}
