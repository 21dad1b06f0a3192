package dev.sluice.provider.transport;

import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.ProviderSettings;
import dev.sluice.provider.routing.Providers;
import dev.sluice.support.MemoryBudget;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.net.URI;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;

class BatchListsTest {
    @Test
    void aBrokenConnectionCostsOnlyItsOwnPage() throws IOException {
        Iterator<Reply> replies = List.of(page("file-1", "other", true), Reply.reset(), page("file-2", "ours", false))
                .iterator();
        try (var world = new SteppedStore(StoreKind.SQLITE);
                var mock = new MockProvider()) {
            mock.on(call -> true, call -> replies.next());
            var providers =
                    new Providers(List.of(ProviderSettings.demo(URI.create(mock.url()))), Network.direct(world.vertx));
            var api = new BatchApi(providers.all().iterator().next(), world, MemoryBudget.ofHeap(world));

            assertThat(api.findFile("ours", 0).await().atMost(Patience.LIMIT)).isEqualTo("file-2");
            assertThat(mock.calls()).hasSize(3);
        }
    }

    private static Reply page(String id, String name, boolean more) {
        return Reply.of(200, object("data", List.of(object("id", id, "filename", name)), "has_more", more));
    }
}
