package dev.sluice.pipeline.digest;

import static dev.sluice.pipeline.digest.Scribe.relation;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class DigestRelationsTest extends DigestHttpTest {
    private static final Reply REJECTED = Reply.error(400, "flagged", "No.");

    private ObjectNode collected(Object label, String text) {
        ObjectNode task = digest(label, text);
        inputOf(task).put("collection", name);
        return task;
    }

    private boolean relates(Call call) {
        return call.model().equals(model) && Scribe.isGiven(Prompts.RELATE, call);
    }

    private void relateBy(Function<Call, Reply> script) {
        provider.on(this::relates, script);
    }

    private Call lastRelate() {
        List<Call> calls = provider.calls(this::relates);
        return calls.get(calls.size() - 1);
    }

    private static List<String> targets(JsonNode task) {
        return each(task.at("/result/relations"), "target");
    }

    private void completeAll(int count, String text) {
        api.submitAll(
                IntStream.range(0, count).mapToObj(i -> collected(i, text)).toList());
        api.awaitCount(inGroup, "completed", count);
    }

    @Test
    void relatesANoteOnlyToItsOwnCollectionAndEmbeddingModel() {
        ObjectNode otherCollection = digest("elsewhere", "Text.");
        inputOf(otherCollection).put("collection", name + "-other");
        ObjectNode otherModel = collected("other-model", "Text.");
        inputOf(otherModel).put("embeddingModel", embedder + "-2");
        List.of(digest("loose", "Text."), otherCollection, otherModel).forEach(api::complete);

        JsonNode first = api.complete(collected(1, "First \0 \ud83d 😀"));
        JsonNode second = api.complete(collected(2, "Second."));

        assertThat(steps(first)).containsExactly("summary", "embed");
        assertThat(steps(second)).containsExactly("summary", "embed", "relate");
        assertThat(second.at("/result/relations")).containsExactly(relation(id(1), "EXTENDS", 0.9));
        assertThat(lastRelate().prompt()).contains("Second.", "First \\u0000 \ud83d 😀");
        assertThat(lastRelate().json().findPath("target").path("enum"))
                .map(JsonNode::asText)
                .containsExactly(id(1));
    }

    @Test
    void offersTheTwentyNearestAndKeepsFiveRelations() {
        api.complete(collected("twin", "pear ".repeat(30)).put("group", name + "-twin"));
        completeAll(22, "plum ".repeat(30));

        JsonNode task = api.complete(collected("new", "pear ".repeat(30)));

        assertThat(Scribe.candidates(lastRelate())).hasSize(20).startsWith(id("twin"));
        assertThat(targets(task)).hasSize(5);
    }

    @Test
    void dropsWeakRepeatedAndInventedRelations() {
        completeAll(4, "Text.");
        relateBy(call -> sayingJson(object(
                "relations",
                List.of(
                        relation(id(0), "EXTENDS", 0.5),
                        relation(id(1), "EXTENDS", 0.6),
                        relation(id(1), "contradicts", 0.8),
                        relation(id(2), "EXTENDS", 0.49),
                        relation(id(3), "ADMIRES", 0.9),
                        relation(id("new"), "SIMILAR_TO", 1),
                        relation("invented", "EXTENDS", 0.9)))));

        assertThat(api.complete(collected("new", "Text.")).at("/result/relations"))
                .containsExactly(relation(id(1), "CONTRADICTS", 0.8), relation(id(0), "EXTENDS", 0.5));
    }

    @Test
    void anIdThatASchemaMightRefuseIsStillATarget() {
        api.complete(collected("\"笔记\" 1", "Text."));

        assertThat(targets(api.complete(collected(2, "Text.")))).containsExactly(id("\"笔记\" 1"));
        assertThat(lastRelate().text()).doesNotContain("笔记");
    }

    @Test
    void digestsSideBySideFindEachOther() {
        warmUp(embedder);
        var together = new Latch();
        provider.answer(embedder, Reply.echo().after(together));
        api.submitAll(List.of(collected(1, "One."), collected(2, "Two.")));
        provider.awaitCalls(embedder, 3);

        together.release();

        int relations = targets(api.await(id(1), "completed")).size()
                + targets(api.await(id(2), "completed")).size();
        assertThat(relations).isPositive();
    }

    @Test
    void aFailedDigestIsNoCandidateUntilItIsRetried() {
        api.complete(collected(1, "One."));
        relateBy(call -> REJECTED);
        JsonNode failed = api.await(api.submit(collected(2, "Two.")), "failed");
        assertThat(failed.path("result").fieldNames()).toIterable().containsExactly("note", "chunks");

        relateBy(Scribe::reply);
        assertThat(targets(api.complete(collected(3, "Three.")))).containsExactly(id(1));

        api.retry(id(2));
        JsonNode retried = api.await(id(2), "completed");
        assertThat(steps(retried)).containsExactly("summary", "embed", "relate", "relate");
        assertThat(targets(retried)).containsExactly(id(1));
        assertThat(targets(api.complete(collected(4, "Four.")))).containsExactlyInAnyOrder(id(1), id(2), id(3));
    }

    @Test
    void anErasedNoteIsNotSentAgainEvenByADigestThatHadChosenIt() {
        api.complete(collected(1, "A secret."));
        api.complete(collected(2, "Two."));
        relateBy(call -> REJECTED);
        api.await(api.submit(collected(3, "Three.")), "failed");
        assertThat(lastRelate().prompt()).contains("A secret.");

        api.post("/api/tasks?replace=true", digest(1, "Something else.")).expect(202);
        relateBy(Scribe::reply);
        api.retry(id(3));

        assertThat(targets(api.await(id(3), "completed"))).containsExactly(id(2));
        assertThat(lastRelate().text()).doesNotContain("A secret.");
        assertThat(targets(api.complete(collected(4, "Four.")))).containsExactlyInAnyOrder(id(2), id(3));
    }

    @Test
    void aReplacedDigestIsKnownOnlyByItsNewNote() {
        api.complete(collected(1, "Old words."));
        api.post("/api/tasks?replace=true", collected(1, "New words.")).expect(202);
        assertThat(targets(api.await(id(1), "completed"))).isEmpty();

        assertThat(targets(api.complete(collected(2, "Two.")))).containsExactly(id(1));
        assertThat(lastRelate().prompt()).contains("New words.").doesNotContain("Old words.");
    }
}
