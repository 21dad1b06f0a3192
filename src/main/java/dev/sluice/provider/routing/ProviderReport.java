package dev.sluice.provider.routing;

import dev.sluice.config.ModelAlias;
import dev.sluice.config.ProviderSettings;
import dev.sluice.model.WaitingView;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.support.json.Json;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What is known of every provider, as {@code GET /api/providers} shows it. */
@RegisterForReflection
@Schema(name = "ProviderReport")
public record ProviderReport(List<ProviderView> items) {
    /** Where the dispatcher leaves it for the other replicas. */
    public static final String SAVED_AS = "providers";

    @Schema(description = "Its `rpm`, `tpm` and `maxConcurrency` are the ceilings that were set.")
    public record ProviderView(
            String name,

            @Schema(description = "Whether it is the demo's.")
            boolean simulated,

            @Schema(description = "Whether it takes work only while the rest of its pool is held.")
            boolean standby,

            @Schema(description = "Whether it has a Batch API, for the tier `batch`.")
            boolean batch,

            @Schema(description = "Its own names for models, by the names that callers use.")
            Map<String, String> aliases,

            @Nullable Long rpm,
            @Nullable Long tpm,
            @Nullable Long maxConcurrency,

            @Schema(description = "The part of the learned quota that the backlog may use.")
            double share,

            List<ModelView> models) {
        static ProviderView of(ProviderSettings provider, List<ModelView> models) {
            return new ProviderView(
                    provider.name(),
                    provider.simulated(),
                    provider.standby(),
                    provider.hasBatchApi(),
                    provider.aliases().orElse(List.of()).stream()
                            .collect(Collectors.toMap(
                                    ModelAlias::model, ModelAlias::name, (one, same) -> one, TreeMap::new)),
                    ifSet(provider.rpm()),
                    ifSet(provider.tpm()),
                    ifSet(provider.maxConcurrency()),
                    provider.share(),
                    models);
        }
    }

    @Schema(description = "Its `requests`, `tokens` and `refusals` count from when the current dispatcher began.")
    record ModelView(
            @Schema(description = "Its name at this provider.")
            String model,

            @Schema(enumeration = {"active", "standby", "held"})
            String state,

            @Schema(description = "Answers a minute, over about the last 10 seconds.")
            double pace,

            List<LimitView> limits,

            @Schema(description = "How much of the tightest limit was used lately, from 0 to 1.")
            double shareInUse,

            @Nullable Long concurrencyLimit,
            int inFlight,

            @Schema(description = "For how long requests have been in flight with none ending.")
            long silentFor,

            @Nullable WaitingView hold,
            long requests,
            long tokens,

            @Schema(description = "Requests that got a 429.")
            long refusals) {
        static ModelView of(ModelReport model, boolean standsBy) {
            return new ModelView(
                    model.model(),
                    model.hold() != null ? "held" : standsBy ? "standby" : "active",
                    Math.round(model.answersPerSecond() * 600) / 10.0,
                    model.limits().stream().map(LimitView::of).toList(),
                    Math.round(model.shareInUse() * 1000) / 1000.0,
                    ifSet(model.concurrencyLimit()),
                    model.inFlight(),
                    model.silentMs(),
                    WaitingView.of(model.hold()),
                    model.requests(),
                    model.tokens(),
                    model.refusals());
        }
    }

    record LimitView(String name, Meter.Unit unit, long limit, long window, ModelReport.Source source) {
        static LimitView of(ModelReport.Limit limit) {
            return new LimitView(limit.name(), limit.unit(), limit.limit(), limit.windowMs(), limit.source());
        }
    }

    /** As JSON. Without a router, it shows the settings alone. */
    public static byte[] of(Providers providers, @Nullable Router router, long now) {
        return Json.bytes(new ProviderReport(providers.all().stream()
                .map(provider -> ProviderView.of(
                        provider.settings(),
                        router == null
                                ? List.of()
                                : router.governor(provider).report(now).stream()
                                        .map(model -> ModelView.of(model, router.standsBy(provider, model.model())))
                                        .toList()))
                .toList()));
    }

    private static @Nullable Long ifSet(long limit) {
        return limit == 0 ? null : limit;
    }
}
