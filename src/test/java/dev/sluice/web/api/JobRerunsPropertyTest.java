package dev.sluice.web.api;

import static dev.sluice.testing.JobClient.step;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After any edits, a run sends the requests that the table now asks for, less those that it asked for before. */
@QuarkusTest
class JobRerunsPropertyTest extends HttpTest {
    private record Row(int text, int tone, int note) {}

    private final List<Row> rows = new ArrayList<>();
    private final int[] promptVersions = new int[2];

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void aRunPaysForExactlyTheNewRequests(long seed) {
        var random = new Random(seed);
        int values = seed % 2 == 0 ? 3 : 1_000_000; // Few values make identical rows.
        var job = new JobClient(api, name);
        Stream.generate(() -> anyRow(random, values)).limit(8).forEach(rows::add);
        List<String> askedBefore = List.of();
        for (int round = 0; round < 6; round++) {
            int paidBefore = provider.prompts(model).size();

            run(job);

            List<String> asked = rows.stream()
                    .flatMap(row -> Stream.of(first(row), second(row)))
                    .toList();
            List<String> fresh = new ArrayList<>(asked);
            askedBefore.forEach(fresh::remove);
            assertThat(provider.prompts(model).stream().skip(paidBefore)).containsExactlyInAnyOrderElementsOf(fresh);
            assertThat(job.each("/outputs/second"))
                    .isEqualTo(rows.stream().map(this::second).toList());
            askedBefore = asked;
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                edit(random, values);
            }
        }
    }

    private void run(JobClient job) {
        job.steps(
                step("first", model, "A" + promptVersions[0] + ":{{text}}"),
                step("second", model, "B" + promptVersions[1] + ":{{first}}:{{tone}}"));
        Stream<String> lines = rows.stream().map(row -> row.text + "," + row.tone + "," + row.note);
        job.rows(Stream.concat(Stream.of("text,tone,note"), lines).toArray(String[]::new));
        job.run();
    }

    private String first(Row row) {
        return "A" + promptVersions[0] + ":" + row.text;
    }

    /** The provider echoes, so this is both the second prompt and its answer. */
    private String second(Row row) {
        return "B" + promptVersions[1] + ":" + first(row) + ":" + row.tone;
    }

    private void edit(Random random, int values) {
        int at = random.nextInt(rows.size());
        Row row = rows.get(at);
        switch (random.nextInt(8)) {
            case 0 -> Collections.shuffle(rows, random);
            case 1 -> rows.set(at, new Row(random.nextInt(values), row.tone, row.note));
            case 2 -> rows.set(at, new Row(row.text, random.nextInt(values), row.note));
            case 3 -> rows.set(at, new Row(row.text, row.tone, random.nextInt(values)));
            case 4 -> rows.add(random.nextInt(rows.size()), row);
            case 5 -> rows.add(at, anyRow(random, values));
            case 6 -> rows.remove(at);
            default -> promptVersions[random.nextInt(2)]++;
        }
    }

    private static Row anyRow(Random random, int values) {
        return new Row(random.nextInt(values), random.nextInt(values), random.nextInt(values));
    }
}
