package dev.sluice.dispatch.packing;

import dev.sluice.quota.packing.PackLimits;
import dev.sluice.quota.packing.PackSize;
import java.util.List;

/** A refused pack whose halves are being tried. If every member passes, its size was at fault, and not one of its texts. */
final class Halving {
    /** Stands for a task's number with the governor, and is no task's. */
    final long key;

    private final PackLimits limits;
    private final PackSize size;
    private int unproven;

    Halving(PackLimits limits, PackSize size, List<PackMember> members) {
        this.key = -members.get(0).owner.task().seq();
        this.limits = limits;
        this.size = size;
        this.unproven = members.size();
    }

    int halfOfItsInputs() {
        return (size.inputs() + 1) / 2;
    }

    void passed() {
        if (--unproven == 0) {
            limits.tooLarge(size);
        }
    }
}
