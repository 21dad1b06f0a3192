package dev.sluice.provider.routing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.provider.transport.Provider;
import dev.sluice.support.Caches;
import dev.sluice.support.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The widths that each pooled model's vectors first had, which every member must then keep to. */
final class KnownWidths {
    static final String SAVED_AS = "vector-widths";

    private static final int MOST_MODELS = 1_000;

    /** A model's widths travel to other replicas in one short message. */
    private static final int MOST_OPTIONS = 64;

    /** @param source the deployment that answered first */
    private record OfModel(String source, Map<Integer, Integer> byOptions) {}

    private final Map<String, OfModel> models = Caches.leastRecentlyUsed(MOST_MODELS);

    private static String sourceOf(Provider provider, String model) {
        return Router.savedAs(provider) + "/" + provider.settings().nameFor(model);
    }

    boolean knows(String model) {
        return models.containsKey(model);
    }

    /** Takes note of an answer, which need not have held vectors. */
    void learn(String model, Provider from, @Nullable VectorWidth width) {
        OfModel known = models.computeIfAbsent(
                model, first -> new OfModel(sourceOf(from, model), Caches.leastRecentlyUsed(MOST_OPTIONS)));
        if (width != null) {
            known.byOptions.putIfAbsent(width.options(), width.numbers());
        }
    }

    Map<Integer, Integer> of(String model) {
        OfModel known = models.get(model);
        return known == null ? Map.of() : known.byOptions;
    }

    /** Lets the operator change a model on purpose. */
    void forgetSetBy(Provider provider) {
        models.entrySet().removeIf(model -> model.getValue().source.equals(sourceOf(provider, model.getKey())));
    }

    byte[] save() {
        ObjectNode saved = Json.MAPPER.createObjectNode();
        models.forEach((model, known) ->
                saved.putObject(model).put("source", known.source).set("widths", toTree(known.byOptions)));
        return Json.bytes(saved);
    }

    /** A width counts only while the deployment that set it is still in the pool. */
    void restore(byte[] saved, Providers providers) {
        Json.tree(saved).forEachEntry((model, known) -> {
            String source = known.path("source").asText();
            Pool pool = providers.pool(model);
            if (pool != null && pool.members().stream().anyMatch(each -> source.equals(sourceOf(each, model)))) {
                models.put(model, new OfModel(source, fromTree(known.path("widths"))));
            }
        });
    }

    static JsonNode toTree(Map<Integer, Integer> widths) {
        ObjectNode tree = Json.MAPPER.createObjectNode();
        widths.forEach((options, numbers) -> tree.put(options.toString(), numbers));
        return tree;
    }

    static Map<Integer, Integer> fromTree(JsonNode tree) {
        Map<Integer, Integer> widths = Caches.leastRecentlyUsed(MOST_OPTIONS);
        tree.forEachEntry((options, numbers) -> widths.put(Integer.valueOf(options), numbers.asInt()));
        return widths;
    }
}
