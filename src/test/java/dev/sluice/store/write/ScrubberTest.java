package dev.sluice.store.write;

import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.SteppedStore.add;
import static dev.sluice.testing.SteppedStore.complete;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreFiles;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What SQLite's files hold after an erasure. */
class ScrubberTest {
    private static final Pattern MARK = Pattern.compile("<<\\d{6}>>");

    @AutoClose
    private final SteppedStore world;

    ScrubberTest() throws IOException {
        world = new SteppedStore(StoreKind.SQLITE);
    }

    /** Rows that grow, shrink and go at random make SQLite repack its pages, which is what leaves copies behind. */
    @Test
    void exactlyTheErasedTextGoesWhileWritesGoOn() {
        var random = new Random(7);
        Map<Long, String> kept = new HashMap<>();
        for (int round = 0; round < 3; round++) {
            for (Task task : live(round * 1500, 1500, random.nextLong())) {
                kept.put(task.seq(), Objects.requireNonNull(task.spec().title()));
            }
            List<Long> doomed = new ArrayList<>(kept.keySet());
            Collections.shuffle(doomed, random);
            for (int from = 0; from < 900; from += 100) {
                List<Long> some = doomed.subList(from, from + 100);
                erase(some);
                some.forEach(kept::remove);
                world.store.scrubbed().subscribe().with(done -> {});
            }
        }

        Set<String> expected =
                kept.values().stream().map(text -> text.substring(0, 10)).collect(toSet());
        eventually(() -> assertThat(marksInFiles()).isEqualTo(expected));
        String verdict = world.store.read(sql -> sql.one("PRAGMA integrity_check", row -> row.getString(1)));
        assertThat(verdict).isEqualTo("ok");
        Map<Long, byte[]> inputs = world.store.read(sql -> Bodies.inputs(sql, List.copyOf(kept.keySet())));
        kept.forEach((seq, text) -> assertThat(inputs.get(seq)).asString(UTF_8).isEqualTo('"' + text + '"'));
    }

    @Test
    void aTaskThatFailsAndIsErasedInOneCommitLeavesNothing() {
        world.write(tx -> {
            Task task = add(tx, "", "<<000001>>", "http://127.0.0.1/hook");
            TaskEraser.erase(
                    tx, List.of(Objects.requireNonNull(tx.move(task, task.failed(new Failure("x", "<<000002>>"), 1)))));
            return true;
        });

        eventually(() -> assertThat(marksInFiles()).isEmpty());
        assertThat(world.number("SELECT count(*) FROM callbacks")).isZero();
    }

    @Test
    void aLongReaderDelaysTheScrubbingButNoWrite() {
        List<Long> seqs = live(0, 10, 1).stream().map(Task::seq).toList();

        world.store.read(sql -> {
            assertThat(sql.number("SELECT count(*) FROM tasks")).isEqualTo(10);
            erase(seqs);
            world.store.scrubbed().subscribe().with(done -> {});
            IntStream.range(0, 50).forEach(i -> world.write(tx -> add(tx, "", "other", null)));
            assertThat(Bodies.inputs(sql, seqs)).hasSize(10);
            return true;
        });

        eventually(() -> assertThat(marksInFiles()).isEmpty());
    }

    @Test
    void theSpaceOfErasedTasksIsUsedAgain() {
        List<Long> pages = new ArrayList<>();
        for (int round = 0; round < 4; round++) {
            erase(world.write(tx -> IntStream.range(0, 300)
                    .mapToObj(i ->
                            complete(tx, add(tx, "", "x".repeat(8000), null)).seq())
                    .toList()));
            pages.add(world.number("PRAGMA page_count"));
        }

        assertThat(pages.get(3)).isLessThan(pages.get(0) * 105 / 100);
    }

    /** Tasks that have each been through a failure, in no order, and have their mark in every text. */
    private List<Task> live(int firstMark, int count, long seed) {
        return world.write(tx -> {
            var random = new Random(seed);
            List<Task> tasks = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                tasks.add(add(tx, "", "<<%06d>>".formatted(firstMark + i).repeat(1 + random.nextInt(40)), null));
            }
            Collections.shuffle(tasks, random);
            for (int i = 0; i < count; i++) {
                Task task = tasks.get(i);
                String text = Objects.requireNonNull(task.spec().title());
                tasks.set(i, Objects.requireNonNull(tx.move(task, task.failed(new Failure("x", text), 1))));
                byte[] result = text.repeat(i % 50 == 0 ? 60 : 1).getBytes(UTF_8);
                Bodies.saveResults(tx.sql(), List.of(new Bodies.Result(task.seq(), 200, result)));
            }
            return tasks.stream().map(task -> complete(tx, task)).toList();
        });
    }

    private void erase(List<Long> seqs) {
        world.write(tx -> {
            TaskEraser.erase(tx, TaskTable.bySeqs(tx.sql(), seqs));
            return true;
        });
    }

    private Set<String> marksInFiles() {
        return MARK.matcher(StoreFiles.read(world.folder))
                .results()
                .map(MatchResult::group)
                .collect(toSet());
    }
}
