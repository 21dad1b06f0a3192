-- A cost is whole dollars and a fraction in units of 10^-18. In the ledger both are null if it is unknown. In a sum,
-- "costed" counts the requests that the cost covers, so those made before this change count as unknown.
ALTER TABLE requests ADD COLUMN cached_tokens BIGINT;
ALTER TABLE requests ADD COLUMN cache_write_tokens BIGINT;
ALTER TABLE requests ADD COLUMN reasoning_tokens BIGINT;
ALTER TABLE requests ADD COLUMN cost_dollars BIGINT;
ALTER TABLE requests ADD COLUMN cost_attos BIGINT;

ALTER TABLE tasks ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN costed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN cost_dollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN cost_attos BIGINT NOT NULL DEFAULT 0;

ALTER TABLE staged ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN costed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN cost_dollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN cost_attos BIGINT NOT NULL DEFAULT 0;

ALTER TABLE daily_usage ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN costed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN cost_dollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN cost_attos BIGINT NOT NULL DEFAULT 0;

ALTER TABLE usage_by_group ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_by_group ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_by_group ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_by_group ADD COLUMN costed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_by_group ADD COLUMN cost_dollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_by_group ADD COLUMN cost_attos BIGINT NOT NULL DEFAULT 0;

ALTER TABLE usage_in_all ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_in_all ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_in_all ADD COLUMN reasoning_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_in_all ADD COLUMN costed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_in_all ADD COLUMN cost_dollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE usage_in_all ADD COLUMN cost_attos BIGINT NOT NULL DEFAULT 0;

-- Prices set through the API, as JSON. An empty provider means all.
CREATE TABLE prices (
    model ${name} NOT NULL,
    provider ${name} NOT NULL,
    body ${blob} NOT NULL,
    set_at BIGINT NOT NULL,
    PRIMARY KEY (model, provider)
);
