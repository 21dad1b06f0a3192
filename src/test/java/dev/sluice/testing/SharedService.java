package dev.sluice.testing;

import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Gives the one service that every {@link HttpTest} shares its store and its providers, which are all the same mock. A
 * model whose name starts with a provider's name and a dash goes to that provider.
 */
public final class SharedService implements QuarkusTestResourceLifecycleManager {
    /** A provider for the tests that put a whole provider on hold. They resume it when they end. */
    public static final String SPARE = "spare";

    /** A provider with Azure's form of URL. */
    public static final String AZURE = "azure";

    /** A provider with a {@code max-concurrency} of 2, which takes no packs. */
    public static final String NARROW = "narrow";

    /** Two members of a pool, and its standby. They serve the models whose names start with {@code pooled-}. */
    public static final List<String> POOL = List.of("east", "west", "reserve");

    /** The secret of the published Standard Webhooks test vector. Any port of 127.0.0.1 may be called back. */
    public static final String CALLBACK_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

    /** A provider with a Batch API, which is not the mock but a {@link SimulatedBatches}. */
    public static final String BATCHING = "batching";

    /** A model that it knows as {@code its-own-name}. */
    public static final String BATCHING_ALIAS = BATCHING + "-alias";

    private MockProvider provider;
    private SimulatedBatches batches;

    public static String keyOf(String provider) {
        return "sk-" + provider + "-0123456789abcdefghijklmn";
    }

    @Override
    public Map<String, String> start() {
        provider = new MockProvider();
        Map<String, String> settings = new HashMap<>();
        StoreKind.selected().fresh().forEach((variable, value) -> settings.put(property(variable), value));
        addProvider(settings, "default", "/v1");
        addProvider(settings, SPARE, "/spare/v1");
        addProvider(settings, NARROW, "/narrow/v1");
        addProvider(settings, AZURE, "/openai/deployments/house?api-version=2024-10-21");
        settings.put("sluice.providers.default.models", "default-*,gpt-*,text-embedding-*,omni-*");
        settings.put("sluice.providers.narrow.max-concurrency", "2");
        for (String member : POOL) {
            addProvider(settings, member, "/" + member + "/v1");
            settings.put("sluice.providers." + member + ".models", "pooled-*");
        }
        settings.put("sluice.providers.east.aliases", "pooled-chat=east-chat");
        settings.put("sluice.providers.reserve.standby", "true");
        settings.put("sluice.providers.reserve.aliases", "pooled-vectors=other-vectors");
        settings.put("sluice.providers.narrow.pack", "false");
        batches = new SimulatedBatches();
        addProvider(settings, BATCHING, "");
        settings.put("sluice.providers.batching.base-url", batches.url());
        settings.put("sluice.providers.batching.batch", "true");
        settings.put("sluice.providers.batching.batch-poll", "25ms");
        settings.put("sluice.providers.batching.aliases", BATCHING_ALIAS + "=its-own-name");
        settings.put("sluice.callback-hosts", "127.0.0.1");
        settings.put("sluice.callback-secret", CALLBACK_SECRET);
        // Tests leave requests that are never answered.
        settings.put("sluice.shutdown-grace", "1s");
        return settings;
    }

    @Override
    public void inject(TestInjector injector) {
        injector.injectIntoFields(provider, new TestInjector.MatchesType(MockProvider.class));
        injector.injectIntoFields(batches, new TestInjector.MatchesType(SimulatedBatches.class));
    }

    @Override
    public void stop() {
        provider.close();
        batches.close();
    }

    private void addProvider(Map<String, String> settings, String name, String path) {
        String prefix = "sluice.providers." + name;
        settings.put(prefix + ".base-url", provider.url(path));
        settings.put(prefix + ".api-key", keyOf(name));
        settings.put(prefix + ".models", name + "-*");
    }

    private static String property(String variable) {
        return variable.toLowerCase(Locale.ROOT).replaceFirst("_", ".").replace('_', '-');
    }
}
