package dev.sluice.testing;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.quarkus.test.common.QuarkusTestResource;
import io.quarkus.test.common.http.TestHTTPResource;
import java.net.URI;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/**
 * The base of the HTTP suite. Write {@code @QuarkusTest class XTest extends HttpTest}, which runs on SQLite, and an
 * empty {@code @QuarkusIntegrationTest class XIT extends XTest}, which runs the same tests against the packaged service.
 *
 * <p>All tests share one service, so each gets a queue, a group and a model of its own.
 */
@Tag("http")
@QuarkusTestResource(SharedService.class)
public abstract class HttpTest {
    /** The name of this test's queue, which has no limits, and of its group. */
    protected final String name = "t" + UUID.randomUUID().toString().substring(0, 8);

    /** A model of the default provider that Sluice has not seen before. */
    protected final String model = "default-" + name;

    protected final String inQueue = "queue=" + name;
    protected final String inGroup = "group=" + name;

    protected MockProvider provider;
    protected Client api;

    @TestHTTPResource
    URI root;

    @BeforeEach
    protected void createQueue() {
        api = new Client(root.getPort());
        api.setQueue(name);
    }

    @AfterEach
    protected void cancelWhatIsLeft() {
        api.post("/api/queue/cancel?running=true&" + inQueue).expect(200);
    }

    /** A task id that no other test uses. */
    protected String id(Object label) {
        return name + "-" + label;
    }

    /** A chat task for this test's queue, group and model. The label is its prompt and gives its {@link #id}. */
    protected ObjectNode chat(Object label) {
        return chat(model, label);
    }

    protected ObjectNode chat(String otherModel, Object label) {
        return Bodies.chatTask(otherModel, label.toString())
                .put("id", id(label))
                .put("queue", name)
                .put("group", name);
    }

    /** Chat tasks labelled from 0. */
    protected List<ObjectNode> chats(int count) {
        return IntStream.range(0, count).mapToObj(this::chat).toList();
    }

    /** Shows Sluice a model's ample quota. Until it has seen one answer it sends one request at a time. */
    protected void warmUp(String coldModel) {
        api.complete(Bodies.chatTask(coldModel, "warm-up").put("queue", "bulk"));
    }
}
