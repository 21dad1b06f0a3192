package dev.sluice.dispatch.packing;

import dev.sluice.model.Tenant;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.wire.EmbeddingsRequest;
import dev.sluice.quota.packing.PackSize;
import dev.sluice.request.Request;
import dev.sluice.request.Stopped;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A request in the {@link Packer}'s hands: waiting, or in a pack. */
public final class PackMember {
    /**
     * What the members of a pack have in common. A ledger row names one key, and a request has one time-out.
     *
     * @param mostInputs of any pack that they go in
     */
    record Kind(Tenant tenant, String keyName, long timeoutMs, int mostInputs, EmbeddingsRequest.Settings settings) {}

    final Packable owner;
    final EmbeddingsRequest body;
    final PackSize size;
    final Kind kind;
    /** The refused packs that it was in, the largest first. */
    final List<Halving> halvings = new ArrayList<>(0);

    @Nullable
    Pack pack;

    private final Consumer<PackMember> onEnd;
    private boolean withdrawn;
    private boolean ended;

    PackMember(Packable owner, EmbeddingsRequest body, int mostInputs, Consumer<PackMember> onEnd) {
        Request request = owner.request();
        Request.Sender sender = request.sender();
        this.owner = owner;
        this.body = body;
        this.size = new PackSize(body.inputs(), request.estimate().demand().promptTokens());
        this.kind = new Kind(sender.tenant(), sender.keyName(), request.timeoutMs(), mostInputs, body.settings());
        this.onEnd = onEnd;
    }

    /** It is not sent again. A pack that has it goes on, since that is paid for. */
    public void withdraw() {
        withdrawn = true;
        if (pack == null) {
            fail(Stopped.INSTANCE);
        }
    }

    /** Ends it at once. Its pack goes on for the others, and is aborted with this outcome if none is left. */
    public void stop(String outcome) {
        Pack sending = pack;
        if (end()) {
            if (sending != null) {
                sending.left(outcome);
            }
            owner.fail(Stopped.INSTANCE);
        }
    }

    boolean ended() {
        return ended;
    }

    /** Takes it out of a pack that has not answered it. Returns whether it is still to be sent. */
    boolean unpack() {
        pack = null;
        if (withdrawn) {
            fail(Stopped.INSTANCE);
        }
        return !ended;
    }

    void fail(Throwable failure) {
        if (end()) {
            owner.fail(failure);
        }
    }

    void sendAlone(@Nullable QuotaPermit permit, Runnable onAnswered) {
        end();
        owner.sendAlone(permit, () -> {
            onAnswered.run();
            passed();
        });
    }

    /** The provider has taken its inputs. */
    void passed() {
        for (int i = halvings.size() - 1; i >= 0; i--) {
            halvings.get(i).passed();
        }
    }

    /** Returns false if it had ended before. */
    boolean end() {
        if (ended) {
            return false;
        }
        ended = true;
        onEnd.accept(this);
        pack = null;
        return true;
    }

    static PackSize sizeOf(Collection<PackMember> members) {
        return members.stream().map(member -> member.size).reduce(PackSize.NONE, PackSize::plus);
    }
}
