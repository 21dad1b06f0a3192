package dev.sluice.request;

import dev.sluice.model.FinishReason;
import dev.sluice.model.Money;
import dev.sluice.model.Tier;
import dev.sluice.model.Usage;
import dev.sluice.provider.transport.EndedRequest;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.support.json.Json;
import io.vertx.core.MultiMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The answer to a line of a provider's batch. It is settled when it arrives, and becomes an outcome when its task runs. */
public record LineAnswer(RemoteLine line, Verdict verdict, ParkedTasks.Result result) {
    /** Stands for a request that has been erased, whose answer is judged only for its cost. */
    private static final byte[] ERASED =
            Json.bytes(Json.MAPPER.createObjectNode().put("model", "erased"));

    public static LineAnswer judge(
            Provider provider, RemoteLine line, byte @Nullable [] request, BatchFormat.Result sent, long now) {
        Ledger.Entry entry = line.content().entry();
        boolean refused = sent.status() >= 300;
        byte[] body = provider.secrets().removedFrom(sent.body(), refused);
        Verdict verdict = BatchFormat.judge(
                line.content().endpoint(),
                Objects.requireNonNullElse(request, ERASED),
                new BatchFormat.Result(line.id(), sent.status(), sent.requestId(), body),
                now);
        Usage usage = verdict.observation().usage();
        var ending = new Ledger.Ending(
                Objects.requireNonNullElse(verdict.errorCode(), Ledger.Ending.OK),
                Math.max(0, now - entry.sentAt()),
                sent.status(),
                usage,
                usage != null
                        ? Billing.costOf(provider, entry.model(), usage, Tier.BATCH)
                        : refused ? Money.ZERO : null,
                verdict.requestId());
        long charged = usage != null ? usage.total() : refused ? 0 : entry.reserved();
        var answer = new RemoteLineTable.Answer(line.id(), sent.status(), body);
        return new LineAnswer(line, verdict, new ParkedTasks.Result(answer, ending, charged));
    }

    public EndedRequest ended() {
        RemoteLine.Content asked = line.content();
        return new EndedRequest(
                asked.endpoint(),
                asked.entry(),
                asked.attempt(),
                result.ending(),
                asked.entry().sentAt(),
                null,
                null);
    }

    /** The ledger has its settlement already, which ended so. */
    public static Outcome outcomeOf(RemoteLine line, byte[] request, byte[] body, Ledger.Ending ending, long now) {
        Verdict verdict = BatchFormat.judge(
                line.content().endpoint(), request, new BatchFormat.Result(line.id(), line.status(), null, body), now);
        Kind kind = verdict.observation().kind();
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        var answer = new Exchange.Answer(
                verdict, line.status(), headers, body, 0, true, kind == Kind.ANSWERED || kind == Kind.UNAVAILABLE);
        return new Outcome(
                body,
                headers,
                ProviderFailure.of(answer, Blame.TASK, false),
                new Ledger.Settlement(line.id(), line.content().entry(), ending, 0),
                FinishReason.named(verdict.finishReason()));
    }
}
