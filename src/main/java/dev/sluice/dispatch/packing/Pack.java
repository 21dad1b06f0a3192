package dev.sluice.dispatch.packing;

import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.quota.PackRoom;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.packing.PackLimits;
import dev.sluice.quota.packing.PackSize;
import dev.sluice.request.Outcome;
import dev.sluice.request.PackedRequest;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Reservation;
import dev.sluice.request.Stopped;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.MemoryBudget;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Members that go on one permit: each task counts the request, it is sent, and each gets its share of what came of it. */
final class Pack {
    private static final long SLOW_MS = 10_000;

    private record Counted(PackMember member, PackedRequest.Part part) {}

    private final PackedRequest.Context context;
    private final PackLine line;
    private final QuotaPermit permit;
    private final PackRoom room;
    private final PackLimits limits;
    private final MemoryBudget.Claim answerMemory;
    private List<PackMember> members = List.of();
    private PackSize size = PackSize.NONE;
    private @Nullable PackedRequest request;
    private boolean trial;
    private int present;

    Pack(PackedRequest.Context context, PackLine line, QuotaPermit permit, PackRoom room) {
        this.context = context;
        this.line = line;
        this.permit = permit;
        this.room = room;
        this.limits = room.limits();
        this.answerMemory = context.memory().claim(MemoryBudget.Use.ANSWERS);
    }

    void send(List<PackMember> chosen) {
        size = PackMember.sizeOf(chosen);
        room.resize(size, context.loop().now());
        if (chosen.size() == 1) {
            chosen.get(0).sendAlone(permit, () -> limits.passed(size, false));
            return;
        }
        trial = limits.begin(size);
        present = chosen.size();
        chosen.forEach(member -> member.pack = this);
        Uni.join()
                .all(chosen.stream().map(this::count).toList())
                .andFailFast()
                .subscribe()
                .with(all -> leave(all.stream().flatMap(Optional::stream).toList()));
    }

    /** Empty if the member does not go in this pack after all. */
    private Uni<Optional<Counted>> count(PackMember member) {
        Packable owner = member.owner;
        Reservation reservation = member.ended() ? null : owner.reserve(permit);
        if (reservation == null) {
            if (!member.ended()) {
                // By itself it knows how to wait for its budget.
                present--;
                member.sendAlone(null, () -> {});
            }
            return Uni.createFrom().item(Optional.empty());
        }
        return owner.count(permit).onItemOrFailure().transform((attempt, lost) -> {
            if (lost != null) {
                reservation.release();
                member.stop(Ledger.Ending.CANCELLED);
                return Optional.empty();
            }
            var share = new Ledger.Share(owner.task().seq(), attempt);
            return Optional.of(
                    new Counted(member, new PackedRequest.Part(owner.request(), member.body, reservation, share)));
        });
    }

    private void leave(List<Counted> counted) {
        if (counted.isEmpty()) {
            endTrial(false);
            permit.refund();
            return;
        }
        members = counted.stream().map(Counted::member).toList();
        size = PackMember.sizeOf(members);
        room.resize(size, context.loop().now());
        var packed =
                new PackedRequest(context, counted.stream().map(Counted::part).toList(), answerMemory);
        request = packed;
        if (present == 0) {
            packed.abort(Ledger.Ending.CANCELLED);
        }
        packed.send(
                        permit,
                        () -> members.stream().filter(member -> !member.ended()).forEach(member -> member.owner.sent()))
                .subscribe()
                .with(shares -> ended(shares, packed.aborted()), this::notSent);
    }

    /** A member has been stopped. */
    void left(String outcome) {
        if (--present == 0 && request != null) {
            request.abort(outcome);
        }
    }

    private void notSent(Throwable cause) {
        for (int i = members.size() - 1; i >= 0; i--) {
            members.get(i).owner.uncount();
        }
        abandon(cause);
    }

    private void abandon(Throwable cause) {
        endTrial(false);
        answerMemory.release();
        members.forEach(member -> member.fail(cause));
    }

    private void ended(List<Outcome> shares, boolean aborted) {
        request = null;
        for (int i = 0; i < shares.size(); i++) {
            if (!members.get(i).ended()) {
                members.get(i).owner.charge(shares.get(i));
            }
        }
        ProviderFailure failure = shares.get(0).failure();
        if (failure == null) {
            answered(shares);
        } else if (aborted) {
            abandon(Stopped.INSTANCE);
        } else {
            failed(failure);
        }
    }

    private void answered(List<Outcome> shares) {
        PackMember first = members.get(0);
        endTrial(false);
        limits.passed(
                size, shares.get(0).settlement().ending().durationMs() > Math.min(SLOW_MS, first.kind.timeoutMs() / 8));
        line.vectors.measured(
                first.kind,
                shares.stream().mapToLong(share -> share.body().length).sum() / size.inputs());
        Runnable stored = releasedAfter(shares.size(), answerMemory);
        for (int i = 0; i < shares.size(); i++) {
            PackMember member = members.get(i);
            member.passed();
            if (member.end()) {
                member.owner.answer(shares.get(i), stored);
            } else {
                stored.run();
            }
        }
    }

    private static Runnable releasedAfter(int calls, MemoryBudget.Claim memory) {
        var left = new AtomicInteger(calls);
        return () -> {
            if (left.decrementAndGet() == 0) {
                memory.release();
            }
        };
    }

    /** What would fail a task for good is never taken for the fault of all. Anything else is each task's to retry. */
    private void failed(ProviderFailure failure) {
        answerMemory.release();
        endTrial(true);
        if (failure.code().equals(Exchange.TIMEOUT)) {
            limits.timedOut(size);
        }
        if (failure.retryable() || failure.grounds().blame() == Blame.NOBODY) {
            members.forEach(member -> member.fail(failure));
            return;
        }
        var halving = new Halving(limits, size, members);
        List<PackMember> left = new ArrayList<>();
        for (PackMember member : members) {
            if (member.unpack()) {
                member.halvings.add(halving);
                left.add(member);
            }
        }
        line.halve(left);
    }

    private void endTrial(boolean failed) {
        if (trial) {
            trial = false;
            limits.trialEnded(failed);
        }
    }
}
