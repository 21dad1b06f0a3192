package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpProxy;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.PrivateAuthority;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scratch;
import dev.sluice.testing.SharedService;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** One service behind a proxy with a login, whose provider has a private authority and a key that rotates. */
class CompanyNetworkIT {
    private static final String OLD_KEY = "sk-old-0123456789abcdefghijklmn";
    private static final String NEW_KEY = "sk-new-0123456789abcdefghijklmn";

    @Test
    void tasksAndCallbacksGetOutAndAHoldEndsWhenTheKeyChanges() throws IOException {
        var authority = new PrivateAuthority();
        Path folder = Scratch.folder("network");
        Path keyFile = Files.writeString(folder.resolve("key"), OLD_KEY + "\n");
        // The only names that the service can look up, so that nothing leaves this machine whatever goes wrong.
        Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost\n");
        try (var proxy = new HttpProxy();
                var mock = new MockProvider(authority.server(1));
                var sluice = SluiceProcess.on(StoreKind.selected(), mock)) {
            String hooks = "hooks.corp.test:" + mock.port();
            Client api = sluice.with("OPENAI_BASE_URL", "https://llm.corp.test:" + mock.port() + "/v1")
                    .with("SLUICE_PROVIDERS_DEFAULT_API_KEY_FILE", keyFile.toString())
                    .with("SLUICE_CA_FILE", authority.certificateFile().toString())
                    .with("https_proxy", proxy.url())
                    .with("SLUICE_CALLBACK_HOSTS", hooks)
                    .with("SLUICE_CALLBACK_SECRET", SharedService.CALLBACK_SECRET)
                    .withProperty("jdk.net.hosts.file", hosts.toString())
                    .start()
                    .client();

            api.complete(chatTask("m", "first").put("callbackUrl", "https://" + hooks + "/done"));
            mock.awaitCalls(call -> call.path().equals("/done"), 1);
            api.post("/api/tasks", chatTask("m", "no").put("callbackUrl", "https://intranet.corp.test/done"))
                    .expect(400);
            assertThat(proxy.asked()).containsOnly("CONNECT llm.corp.test:" + mock.port(), "CONNECT " + hooks);

            Files.writeString(keyFile, "");
            eventually(() -> assertThat(sluice.output()).contains("The key stays as it was"));
            api.complete(chatTask("m", "while the file is empty"));
            assertThat(mock.calls("m")).allMatch(call -> ("Bearer " + OLD_KEY).equals(call.header("authorization")));

            mock.on(
                    "m",
                    call -> ("Bearer " + NEW_KEY).equals(call.header("authorization"))
                            ? Reply.saying(OLD_KEY + " became " + NEW_KEY)
                            : Reply.error(401, "invalid_api_key", "Revoked."));
            String held = api.submit(chatTask("m", "held"));
            api.awaitWaiting("queue=default", "bad_key");
            String nextProbe = api.task(held).at("/waiting/until").asText();
            Files.writeString(keyFile, NEW_KEY);

            JsonNode done = api.await(held, "completed");
            assertThat(Bodies.instant(done, "finishedAt")).isBefore(Instant.parse(nextProbe));
            assertThat(Bodies.said(done)).isEqualTo("[key] became [key]");
            assertThat(sluice.output()).doesNotContain(OLD_KEY, NEW_KEY, HttpProxy.PASSWORD, HttpProxy.TOKEN, "p%40ss");
        }
    }
}
