package dev.sluice.lifecycle;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.config.CallbackSettings;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Names;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields that an operator sent for a tenant. Those left out keep their values. */
public final class TenantPatch {
    private static final int MOST_TENANTS = 10_000;
    private static final int MOST_NAMES = 1000;
    private static final long LARGEST_WEIGHT = 1_000_000;
    private static final int SECRET_BYTES = 32;

    private final Tenant tenant;
    private final Set<String> sent = new HashSet<>();
    private long weight;
    private @Nullable List<String> models;
    private @Nullable List<String> queues;
    private @Nullable String callbackSecret;
    private @Nullable BudgetSetting budget;

    public TenantPatch(Tenant tenant, byte[] body) {
        this.tenant = tenant;
        if (body.length > 0) {
            JsonFields.readObject(body, 0, body.length, "A tenant", this::read);
        }
        if (tenant.isDefault() && callbackSecret != null) {
            throw ApiError.badField("callbackSecret", "of default is the setting SLUICE_CALLBACK_SECRET");
        } else if (!tenant.isDefault() && callbackSecret == null) {
            byte[] random = new byte[SECRET_BYTES];
            new SecureRandom().nextBytes(random);
            callbackSecret = CallbackSettings.secretOf(random);
        }
    }

    private void read(String field, JsonParser json) throws IOException {
        boolean given = !json.hasToken(JsonToken.VALUE_NULL);
        sent.add(field);
        switch (field) {
            case "weight" -> weight = JsonFields.whole(json, 1, LARGEST_WEIGHT);
            case BudgetSetting.FIELD -> budget = new BudgetSetting(json);
            case "models" -> models = given ? names(field, json) : null;
            case "queues" -> queues = given ? names(field, json) : null;
            case "callbackSecret" ->
                callbackSecret = given ? CallbackSettings.checkSecret(field, JsonFields.text(json)) : null;
            // A tenant as it was read back may be sent again.
            case "name" -> {
                if (!JsonFields.text(json).equals(tenant.name())) {
                    throw ApiError.badField(field, "cannot be changed");
                }
            }
            default -> throw JsonFields.unknown(field, "a tenant");
        }
    }

    private static List<String> names(String field, JsonParser json) throws IOException {
        JsonNode list = Json.subtree(json);
        if (!list.isArray() || list.size() > MOST_NAMES || !list.valueStream().allMatch(JsonNode::isTextual)) {
            throw ApiError.badField(field, "must be a list of up to " + MOST_NAMES + " names, or null for all");
        }
        return list.valueStream().map(name -> Names.check(field, name.asText())).toList();
    }

    /** Creates or changes the tenant, and returns it. */
    public TenantSettings apply(Tx tx) {
        Map<Tenant, TenantSettings> all = tx.controls().tenants().settings();
        TenantSettings before = all.getOrDefault(tenant, TenantSettings.open(tenant));
        if (before.deleted()) {
            throw new ApiError(409, "The last tenant of this name is still being erased; try again after that.");
        } else if (!all.containsKey(tenant) && all.size() >= MOST_TENANTS) {
            throw new ApiError(400, "There can be at most " + MOST_TENANTS + " tenants.");
        }
        var after = new TenantSettings(
                tenant,
                sent.contains("weight") ? weight : before.weight(),
                sent.contains("models") ? models : before.models(),
                sent.contains("queues") ? queues : before.queues(),
                sent.contains("callbackSecret") || before.callbackSecret() == null
                        ? callbackSecret
                        : before.callbackSecret(),
                false);
        TenantTable.save(tx, after);
        if (budget != null) {
            budget.apply(tx, BudgetScope.of(tenant));
        }
        return after;
    }
}
