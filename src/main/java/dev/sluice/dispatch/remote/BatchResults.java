package dev.sluice.dispatch.remote;

import dev.sluice.model.Usage;
import dev.sluice.provider.transport.BatchRefusal;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.provider.wire.BatchFormat.Objection;
import dev.sluice.provider.wire.BatchFormat.Result;
import dev.sluice.provider.wire.BatchFormat.Status;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.request.LineAnswer;
import dev.sluice.store.db.Sql;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.remote.RemoteBatch;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.tasks.Chunks;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Settles the lines of a batch that has had the provider's last word. It can be done again from the start, since a
 * settled line has left the batch. A line stays if it was never run, or was refused for the account's sake.
 */
final class BatchResults {
    private static final int REQUEST_BYTES_AT_ONCE = 1 << 20;

    private final BatchService service;
    private final RemoteBatch batch;
    private final BatchQueue queue;
    private final long enqueuedAhead;

    private long linesRead;
    private long estimatedTokens;
    private long countedTokens;
    private @Nullable Verdict held;

    /** {@code enqueuedAhead} is what the model's queue held when the batch was sent. */
    BatchResults(BatchService service, RemoteBatch batch, long enqueuedAhead) {
        this.service = service;
        this.batch = batch;
        this.queue = service.queueOf(batch.model());
        this.enqueuedAhead = enqueuedAhead;
    }

    Uni<Void> read(Status status) {
        return download(status.outputFile())
                .map(done -> linesRead)
                .call(() -> download(status.errorFile()))
                .chain(inOutput -> {
                    if (inOutput < status.completed()) {
                        throw new BatchRefusal(
                                BatchRefusal.GONE,
                                "a batch has " + status.completed() + " answers, and its file " + inOutput);
                    }
                    return linesRead == 0 && status.state().equals("failed")
                            ? refused(400, status.objections())
                            : Uni.createFrom().voidItem().invoke(() -> learn(status));
                });
    }

    private void learn(Status status) {
        if (held != null) {
            setBack(held);
        } else if (linesRead > 0) {
            queue.answered(estimatedTokens, countedTokens);
            service.troubles.remove(batch.askedModel());
        } else if (status.state().equals("completed")) {
            queue.pause(service.loop.now());
            service.report(batch, Kind.UNAVAILABLE, "a batch ended with no results");
        }
    }

    private void setBack(Verdict verdict) {
        queue.pause(service.loop.now());
        service.report(batch, verdict.observation().kind(), verdict.message());
    }

    private Uni<Void> download(@Nullable String file) {
        return file == null
                ? Uni.createFrom().voidItem()
                : service.api.download(
                        file,
                        block -> Uni.createFrom()
                                .item(() -> BatchFormat.results(block))
                                .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                                .emitOn(service.loop)
                                .invoke(results -> linesRead += results.size())
                                .chain(this::settle));
    }

    /** The batch as a whole was refused, with this HTTP status. */
    Uni<Void> refused(int status, List<Objection> objections) {
        byte[] first = objections.isEmpty() ? new byte[0] : objections.get(0).body();
        if (BatchFormat.isQueueFull(first)) {
            queue.full(BatchFormat.statedLimit(first), enqueuedAhead + batch.tokens(), service.loop.now());
            return batch.lines() == 1 && queue.neverFits(batch.tokens())
                    ? answerAll(400, first)
                    : Uni.createFrom().voidItem();
        }
        List<Objection> toLines = objections.stream()
                .filter(objection -> objection.place() > 0 && objection.place() <= batch.lines())
                .toList();
        if (!toLines.isEmpty()) {
            return service.read(sql -> resultsOf(sql, toLines))
                    .chain(this::settle)
                    .invoke(() -> {
                        if (held != null) {
                            setBack(held);
                        }
                    });
        }
        Verdict verdict = BatchFormat.judgeRefusal(status, first);
        setBack(verdict);
        if (BatchService.holdFor(verdict.observation().kind()) != null) {
            return Uni.createFrom().voidItem();
        }
        queue.refused(batch.lines());
        // Nothing says that the line is at fault, so it has its retries, as after an error of the provider's own.
        return batch.lines() == 1 ? answerAll(500, first) : Uni.createFrom().voidItem();
    }

    private List<Result> resultsOf(Sql sql, List<Objection> objections) {
        List<Result> results = new ArrayList<>();
        for (Objection objection : objections) {
            RemoteLine line = RemoteLineTable.at(sql, batch.id(), objection.place());
            if (line != null) {
                results.add(new Result(line.id(), 400, null, objection.body()));
            }
        }
        return results;
    }

    /** The lines that are left may have been billed, and their answers are not to be had. */
    Uni<Void> lost() {
        return answerAll(0, new byte[0]);
    }

    private Uni<Void> answerAll(int status, byte[] body) {
        return Chunks.untilDone(service.read(sql -> RemoteLineTable.inBatch(sql, batch.id(), 0))
                .call(lines -> settle(lines.stream()
                        .map(line -> new Result(line.id(), status, null, body))
                        .toList()))
                .map(lines -> lines.size() == RemoteLineTable.CHUNK));
    }

    private Uni<Void> settle(List<Result> results) {
        return Multi.createFrom()
                .iterable(results)
                .group()
                .intoLists()
                .of(RemoteLineTable.CHUNK)
                .call(chunk -> service.read(sql -> judge(sql, chunk)).chain(this::store))
                .onItem()
                .ignoreAsUni();
    }

    private List<LineAnswer> judge(Sql sql, List<Result> results) {
        Map<Long, Result> byLine = results.stream().collect(Collectors.toMap(Result::line, r -> r, (one, same) -> one));
        List<RemoteLine> lines = RemoteLineTable.byIds(sql, List.copyOf(byLine.keySet())).stream()
                .filter(line -> line.batch() == batch.id())
                .toList();
        List<LineAnswer> answers = new ArrayList<>();
        while (answers.size() < lines.size()) {
            List<RemoteLine> some = Chunks.within(
                    REQUEST_BYTES_AT_ONCE, lines.subList(answers.size(), lines.size()), RemoteLine::bytes);
            Map<Long, byte[]> requests = RemoteLineTable.bodies(sql, some);
            for (RemoteLine line : some) {
                answers.add(LineAnswer.judge(
                        service.provider,
                        line,
                        requests.get(line.id()),
                        Objects.requireNonNull(byLine.get(line.id())),
                        service.loop.now()));
            }
        }
        return answers;
    }

    private Uni<Void> store(List<LineAnswer> answers) {
        Map<Long, ParkedTasks.Result> results = new HashMap<>();
        for (LineAnswer answer : answers) {
            Usage usage = answer.verdict().observation().usage();
            if (usage == null
                    && BatchService.holdFor(answer.verdict().observation().kind()) != null) {
                held = answer.verdict();
            } else {
                results.put(answer.line().id(), answer.result());
                estimatedTokens += usage == null ? 0 : answer.line().tokens();
                countedTokens += usage == null ? 0 : usage.inputTokens();
            }
        }
        return service.closeLines((tx, parked) -> parked.settle(batch.id(), results))
                .invoke(settled -> answers.stream()
                        .filter(answer -> settled.contains(answer.line().id()))
                        .forEach(answer -> service.provider.ended(answer.ended())))
                .replaceWithVoid();
    }
}
