package dev.sluice.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.config.CallbackSettings;
import dev.sluice.faults.History.Sighting;
import dev.sluice.testing.Bodies;
import io.vertx.core.MultiMap;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Takes the callbacks of every tenant, each under its own path and secret, and turns some away. */
final class Receiver {
    static final String PATH = "/hooks/";

    final Queue<Sighting> sightings = new ConcurrentLinkedQueue<>();

    private final Random random;
    private final Consumer<String> findings;

    Receiver(Random random, Consumer<String> findings) {
        this.random = random;
        this.findings = findings;
    }

    static String secretOf(String tenant) {
        return CallbackSettings.secretOf(keyOf(tenant));
    }

    /** Returns the status to answer with. */
    int receive(String path, MultiMap headers, String body) {
        String tenant = path.substring(PATH.length());
        if (!Marks.tenantsIn(body).equals(List.of(tenant))
                || !signatureOf(tenant, headers, body).equals(headers.get("webhook-signature"))) {
            findings.accept("tenants: " + path + " was called with " + headers.entries() + " and " + body);
        }
        if (random.nextInt(10) == 0) {
            return 503;
        }
        JsonNode task = Bodies.parse(body);
        sightings.add(new Sighting(
                tenant + "/" + task.path("id").asText(), task.path("status").asText(), Marks.answersIn(body), true));
        return 200;
    }

    private static String signatureOf(String tenant, MultiMap headers, String body) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(keyOf(tenant), mac.getAlgorithm()));
            String signed = headers.get("webhook-id") + "." + headers.get("webhook-timestamp") + "." + body;
            return "v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static byte[] keyOf(String tenant) {
        return Arrays.copyOf(tenant.getBytes(UTF_8), 32);
    }
}
