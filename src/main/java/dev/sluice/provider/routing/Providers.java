package dev.sluice.provider.routing;

import dev.sluice.config.ProviderSettings;
import dev.sluice.provider.transport.Network;
import dev.sluice.provider.transport.Provider;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Routes a model to its provider. Any thread may ask. */
public final class Providers {
    /** A pattern, as the fixed texts around its stars. */
    private record ModelPattern(List<String> parts, Provider provider) {
        int specificity() {
            return parts.size() == 1
                    ? Integer.MAX_VALUE
                    : parts.stream().mapToInt(String::length).sum();
        }

        boolean matches(String model) {
            if (parts.size() == 1 || !model.startsWith(parts.get(0))) {
                return model.equals(parts.get(0));
            }
            int at = parts.get(0).length();
            for (int i = 1; i < parts.size() - 1; i++) {
                String part = parts.get(i);
                at = model.indexOf(part, at);
                if (at < 0) {
                    return false;
                }
                at += part.length();
            }
            String last = parts.get(parts.size() - 1);
            return model.length() - at >= last.length() && model.endsWith(last);
        }
    }

    private final List<Provider> all;
    private final List<ModelPattern> patterns = new ArrayList<>();

    public Providers(List<ProviderSettings> settings, Network network) {
        this.all = settings.stream().map(each -> new Provider(each, network)).toList();
        for (Provider provider : all) {
            provider.settings()
                    .models()
                    .forEach(p -> patterns.add(new ModelPattern(List.of(p.split("\\*", -1)), provider)));
        }
        patterns.sort(Comparator.comparingInt(ModelPattern::specificity).reversed());
    }

    public List<Provider> all() {
        return all;
    }

    /** The provider whose pattern matches most closely. */
    public @Nullable Provider find(String model) {
        for (ModelPattern pattern : patterns) {
            if (pattern.matches(model)) {
                return pattern.provider();
            }
        }
        return null;
    }

    /** {@code field} names the model's field in the refusal. */
    public Provider require(String model, String field) {
        Provider provider = find(model);
        if (provider == null) {
            throw ApiError.badField(field, "\"" + model + "\" is not among any provider's models");
        }
        return provider;
    }

    public Provider named(String name) {
        return all.stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new ApiError(404, "There is no provider named \"" + name + "\"."));
    }
}
