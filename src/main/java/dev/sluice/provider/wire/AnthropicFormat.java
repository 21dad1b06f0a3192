package dev.sluice.provider.wire;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.quota.facts.Meter;
import dev.sluice.support.ApiError;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Anthropic's Messages API. */
final class AnthropicFormat implements WireFormat {
    private static final String VERSION_HEADER = "anthropic-version";
    private static final String BETA_HEADER = "anthropic-beta";
    private static final String VERSION = "2023-06-01";

    @Override
    public void addHeaders(MultiMap request, @Nullable String key, MultiMap callers) {
        request.set(VERSION_HEADER, Objects.requireNonNullElse(callers.get(VERSION_HEADER), VERSION));
        callers.getAll(BETA_HEADER).forEach(betas -> request.add(BETA_HEADER, betas));
        if (key != null) {
            request.set("x-api-key", key);
        }
    }

    @Override
    public RequestEstimate estimate(Endpoint endpoint, byte[] request) {
        return OPENAI.estimate(endpoint, request);
    }

    @Override
    public void checkForTask(Endpoint endpoint, byte[] request, String fieldPrefix) {
        if (!new SentRequest(request).hasField("max_tokens")) {
            throw ApiError.badField(fieldPrefix + "max_tokens", "is required by Anthropic's Messages API");
        }
    }

    @Override
    public boolean runsInBackground(Endpoint endpoint, byte[] request) {
        return false;
    }

    @Override
    public List<Meter> meters(MultiMap headers, long now) {
        return RateHeaders.meters(headers, now);
    }

    @Override
    public Verdict judge(Endpoint endpoint, byte[] request, int status, MultiMap headers, byte[] body, long now) {
        return new ReplyReader(new SentRequest(request), status, headers, now).judge(endpoint, body);
    }

    @Override
    public EventReader eventReader() {
        return new MessageEvents();
    }
}
