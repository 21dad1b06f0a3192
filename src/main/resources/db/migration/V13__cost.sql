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

-- For each row of "runs", the day on which its current run began and the sums of that day until then. A run that is
-- under way now counts from this change.
CREATE TABLE usage_before_runs (
    queue ${name} PRIMARY KEY,
    day BIGINT NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    reasoning_tokens BIGINT NOT NULL DEFAULT 0,
    costed BIGINT NOT NULL DEFAULT 0,
    cost_dollars BIGINT NOT NULL DEFAULT 0,
    cost_attos BIGINT NOT NULL DEFAULT 0
);
INSERT INTO usage_before_runs (queue, day, requests, input_tokens, output_tokens)
SELECT queue, 0, sum(requests), sum(input_tokens), sum(output_tokens)
FROM (SELECT queue, requests, input_tokens, output_tokens FROM daily_usage
    UNION ALL SELECT queue, requests, input_tokens, output_tokens FROM usage_in_all) AS sums
WHERE queue <> '' GROUP BY queue;
INSERT INTO usage_before_runs (queue, day, requests, input_tokens, output_tokens)
SELECT '', day, sum(requests), sum(input_tokens), sum(output_tokens) FROM usage_before_runs GROUP BY day;
