-- Stored names begin with their tenant's prefix (see Tenant). That of "default" is empty, so every earlier row is its own.

-- Empty until the first tenant is made, which brings the row of "default" with it.
CREATE TABLE tenants (
    name ${name} PRIMARY KEY,
    weight BIGINT NOT NULL DEFAULT 1,
    -- JSON arrays, or null for all.
    models TEXT,
    queues TEXT,
    callback_secret TEXT,
    -- 1 from its deletion until nothing is left of it.
    deleted INTEGER NOT NULL DEFAULT 0,
    -- Only in the row of "default", where it rises with every change of a tenant or a key.
    revision BIGINT NOT NULL DEFAULT 0
);

-- The hash is the SHA-256 of the key, in hexadecimal.
CREATE TABLE tenant_keys (
    id ${name} PRIMARY KEY,
    tenant ${name} NOT NULL,
    name TEXT NOT NULL,
    read_only INTEGER NOT NULL,
    hash TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- Where a list has another order than that of names, the prefix is a column too.
ALTER TABLE tasks ADD COLUMN tenant ${name} NOT NULL DEFAULT '';
ALTER TABLE staged ADD COLUMN tenant ${name} NOT NULL DEFAULT '';
DROP INDEX tasks_by_queue;
CREATE INDEX tasks_by_queue ON tasks (queue, tenant, status, finish_reason, seq) WHERE status <> 1;
DROP INDEX tasks_finished_by_queue;
CREATE INDEX tasks_finished_by_queue ON tasks (queue, tenant, status, finish_reason, version) WHERE status >= 2;

ALTER TABLE counts ADD COLUMN tenant ${name} NOT NULL DEFAULT '';
DROP INDEX counts_listed_by_queue;
CREATE INDEX counts_listed_by_queue ON counts (tenant, queue, standing, grp) WHERE grp <> '';
CREATE INDEX counts_listed_by_tenant ON counts (tenant, standing, grp, queue) WHERE grp <> '';

CREATE INDEX usage_of_a_key ON usage_in_all (key_name, day);

-- Its name, or null for every tenant.
ALTER TABLE sweeps ADD COLUMN tenant TEXT;

-- The prefix of the tenant for which a provider made the response or item.
ALTER TABLE origins ADD COLUMN tenant ${name} NOT NULL DEFAULT '';
CREATE INDEX origins_by_tenant ON origins (tenant) WHERE tenant <> '';
