package dev.sluice.provider.routing;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Waiting;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What is known of every provider, as {@code GET /api/providers} shows it. */
public final class ProviderReport {
    /** Where the dispatcher leaves it for the other replicas. */
    public static final String MEMO = "providers";

    private ProviderReport() {}

    /** Without quotas, it shows the settings alone. */
    public static byte[] of(Providers providers, @Nullable Router router, long now) {
        return Json.write(json -> {
            json.writeStartObject();
            json.writeArrayFieldStart("items");
            for (Provider provider : providers.all()) {
                write(
                        json,
                        provider.settings(),
                        router == null ? List.of() : router.governor(provider).report(now));
            }
            json.writeEndArray();
            json.writeEndObject();
        });
    }

    private static void write(JsonGenerator json, ProviderSettings provider, List<ModelReport> models)
            throws IOException {
        json.writeStartObject();
        json.writeStringField("name", provider.name());
        json.writeBooleanField("simulated", provider.simulated());
        limit(json, "rpm", provider.rpm());
        limit(json, "tpm", provider.tpm());
        limit(json, "maxConcurrency", provider.maxConcurrency());
        json.writeNumberField("share", provider.share());
        json.writeArrayFieldStart("models");
        for (ModelReport model : models) {
            write(json, model);
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, ModelReport model) throws IOException {
        json.writeStartObject();
        json.writeStringField("model", model.model());
        json.writeArrayFieldStart("limits");
        for (ModelReport.Limit limit : model.limits()) {
            json.writeStartObject();
            json.writeStringField("name", limit.name());
            json.writeStringField("unit", limit.unit().name().toLowerCase(Locale.ROOT));
            json.writeNumberField("limit", limit.limit());
            json.writeNumberField("window", limit.windowMs());
            json.writeStringField("source", limit.source().name().toLowerCase(Locale.ROOT));
            json.writeEndObject();
        }
        json.writeEndArray();
        json.writeNumberField("shareInUse", Math.round(model.shareInUse() * 1000) / 1000.0);
        limit(json, "concurrencyLimit", model.concurrencyLimit());
        json.writeNumberField("inFlight", model.inFlight());
        Waiting.write(json, "hold", model.hold());
        json.writeNumberField("requests", model.requests());
        json.writeNumberField("tokens", model.tokens());
        json.writeNumberField("refusals", model.refusals());
        json.writeEndObject();
    }

    private static void limit(JsonGenerator json, String field, long limit) throws IOException {
        Json.number(json, field, limit == 0 ? null : limit);
    }
}
