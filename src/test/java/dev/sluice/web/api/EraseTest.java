package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Client.taskPath;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.api.Test;

@QuarkusTest
class EraseTest extends HttpTest {
    @Test
    void anErasedTaskIsGoneButItsCostIsNot() {
        api.complete(chat(1));
        api.complete(chat(2));

        assertThat(api.delete(taskPath(id(1))).status()).isEqualTo(204);

        api.get(taskPath(id(1))).expectProblem(404);
        api.delete(taskPath(id(1))).expectProblem(404);
        assertThat(api.ids(inGroup)).containsExactly(id(2));
        assertThat(api.snapshot(inGroup).path("total").asInt()).isEqualTo(1);
        assertThat(api.get("/api/usage?" + inGroup)
                        .expect(200)
                        .at("/items/0/requests")
                        .asInt())
                .isEqualTo(2);
        assertThat(said(api.complete(chat(1)))).isEqualTo("1");
        assertThat(api.requests(id(1))).hasSize(1);
    }

    @Test
    void nothingUnfinishedIsErased() {
        api.complete(chat("done"));
        provider.answer(model, Reply.stall());
        api.submit(chat("running"));
        api.submit(chat("later").put("notBefore", "2999-01-01T00:00:00Z"));
        provider.awaitCalls(model, 2);

        api.delete(taskPath(id("running"))).expectProblem(409, "processing");
        api.delete(taskPath(id("later"))).expectProblem(409, "queued");
        api.delete("/api/tasks?" + inGroup).expectProblem(409, "unfinished");

        assertThat(api.ids(inGroup)).hasSize(3);
    }

    @Test
    void aGroupIsErasedRightAfterAMassCancel() {
        api.complete(chat("other").put("group", id("other")));
        api.setQueue(name, "paused", true);
        api.submitAll(chats(2500));
        api.post("/api/queue/cancel?" + inGroup).expect(200);

        assertThat(api.delete(taskPath(id(2499))).status()).isEqualTo(204);
        assertThat(api.delete("/api/tasks?" + inGroup).status()).isEqualTo(204);

        assertThat(api.ids(inQueue)).containsExactly(id("other"));
        assertThat(api.snapshot(inGroup).path("cancelled").asInt()).isZero();
        assertThat(api.get("/api/groups?" + inQueue).expect(200).path("items")).hasSize(1);
    }

    @Test
    void aMistypedCallErasesNothing() {
        api.complete(chat(1));

        api.delete("/api/tasks").expectProblem(400, "group");
        api.delete("/api/tasks?group=").expectProblem(400, "group");
        api.delete("/api/tasks?" + inQueue).expectProblem(400, "group");
        api.delete("/api/tasks?status=failed&" + inGroup).expectProblem(400, "status");
        api.delete("/api/tasks?" + inGroup + "x").expectProblem(404, name);
        api.delete("/api/tasks?queue=bulk&" + inGroup).expectProblem(404, name);

        assertThat(api.ids(inGroup)).hasSize(1);
    }
}
