package dev.sluice.store.tenants;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantKey;
import dev.sluice.model.TenantSettings;
import dev.sluice.model.Tenants;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import dev.sluice.support.json.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tenants' settings and keys. Every replica has them in its controls. */
public final class TenantTable {
    private TenantTable() {}

    /** The controls change with every upload, so the rows are read only if they are not those of {@code known}. */
    public static Tenants read(Sql sql, Tenants known) {
        long revision = revision(sql);
        if (revision == known.revision()) {
            return known;
        }
        Map<Tenant, TenantSettings> settings = new LinkedHashMap<>();
        sql.list(
                        "SELECT name, weight, models, queues, callback_secret, deleted FROM tenants"
                                + " ORDER BY revision DESC, name",
                        TenantTable::settingsOf)
                .forEach(each -> settings.put(each.tenant(), each));
        Map<String, TenantKey> keys = new HashMap<>();
        sql.list("SELECT id, tenant, name, read_only, hash, created_at FROM tenant_keys", TenantTable::keyOf)
                .forEach(key -> keys.put(key.hash(), key));
        return new Tenants(revision, settings, keys);
    }

    public static long revision(Sql sql) {
        return sql.number("SELECT revision FROM tenants WHERE name = ?", Tenant.DEFAULT.name());
    }

    public static String callbackSecret(Sql sql, Tenant tenant) {
        return sql.one("SELECT callback_secret FROM tenants WHERE name = ?", row -> row.getString(1), tenant.name());
    }

    /** Until there are tenants, all of {@code default} is all there is, and nothing is counted apart for it. */
    public static Scope widened(Sql sql, Scope scope) {
        return Tenant.DEFAULT.equals(scope.tenant()) && scope.group() == null && revision(sql) == 0
                ? new Scope(scope.queue(), null)
                : scope;
    }

    /** The tenants whose tasks the scope covers. */
    public static List<Tenant> in(Sql sql, Scope scope) {
        if (scope.tenant() != null) {
            return List.of(scope.tenant());
        }
        List<Tenant> all = sql.list("SELECT name FROM tenants", row -> new Tenant(row.getString(1)));
        return all.isEmpty() ? List.of(Tenant.DEFAULT) : all;
    }

    public static void save(Tx tx, TenantSettings settings) {
        if (!tx.controls().tenants().any()) {
            tx.sql().run("INSERT INTO tenants (name) VALUES (?)", Tenant.DEFAULT.name());
            tx.counts().beginCountingByTenant(tx.lastEvent());
        }
        tx.sql()
                .run(
                        """
                        INSERT INTO tenants (name, weight, models, queues, callback_secret) VALUES (?, ?, ?, ?, ?)
                        ON CONFLICT (name) DO UPDATE SET weight = excluded.weight, models = excluded.models,
                            queues = excluded.queues, callback_secret = excluded.callback_secret""",
                        settings.tenant().name(),
                        settings.weight(),
                        textOf(settings.models()),
                        textOf(settings.queues()),
                        settings.callbackSecret());
        changed(tx);
    }

    public static void addKey(Tx tx, TenantKey key) {
        tx.sql()
                .run(
                        "INSERT INTO tenant_keys (id, tenant, name, read_only, hash, created_at) VALUES (?, ?, ?, ?, ?, ?)",
                        key.id(),
                        key.tenant().name(),
                        key.name(),
                        key.readOnly() ? 1 : 0,
                        key.hash(),
                        key.createdAt());
        changed(tx);
    }

    public static void revoke(Tx tx, TenantKey key) {
        tx.sql().run("DELETE FROM tenant_keys WHERE id = ?", key.id());
        changed(tx);
    }

    /** Revokes its keys and closes it to writes. Its row stays until its data is gone. */
    static void markDeleted(Tx tx, Tenant tenant) {
        tx.sql().run("DELETE FROM tenant_keys WHERE tenant = ?", tenant.name());
        tx.sql().run("UPDATE tenants SET deleted = 1 WHERE name = ?", tenant.name());
        changed(tx);
    }

    static void forget(Tx tx, Tenant tenant) {
        tx.sql().run("DELETE FROM tenants WHERE name = ?", tenant.name());
        changed(tx);
    }

    private static void changed(Tx tx) {
        tx.sql().run("UPDATE tenants SET revision = ? WHERE name = ?", tx.nextSeq(), Tenant.DEFAULT.name());
        tx.controlsChanged();
    }

    private static @Nullable String textOf(@Nullable List<String> names) {
        return names == null ? null : new String(Json.bytes(Json.MAPPER.<JsonNode>valueToTree(names)), UTF_8);
    }

    private static @Nullable List<String> namesIn(@Nullable String text) {
        return text == null
                ? null
                : Json.tree(text.getBytes(UTF_8))
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList();
    }

    private static TenantSettings settingsOf(ResultSet row) throws SQLException {
        return new TenantSettings(
                new Tenant(row.getString(1)),
                row.getLong(2),
                namesIn(row.getString(3)),
                namesIn(row.getString(4)),
                row.getString(5),
                row.getInt(6) == 1);
    }

    private static TenantKey keyOf(ResultSet row) throws SQLException {
        return new TenantKey(
                row.getString(1),
                new Tenant(row.getString(2)),
                row.getString(3),
                row.getInt(4) == 1,
                row.getString(5),
                row.getLong(6));
    }
}
