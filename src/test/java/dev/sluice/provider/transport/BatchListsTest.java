package dev.sluice.provider.transport;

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
        Iterator<Reply> replies =
                List.of(Reply.of(200, """
                                {"data": [{"id": "file-1", "filename": "other"}], "has_more": true}"""), Reply.reset(), Reply.of(200, """
                                {"data": [{"id": "file-2", "filename": "ours"}], "has_more": false}""")).iterator();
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
}
