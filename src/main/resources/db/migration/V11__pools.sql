-- "provider" is where a task's latest request went. "bound_to" ties its next request to one account, and is 0 for none.
ALTER TABLE tasks ADD COLUMN provider TEXT;
ALTER TABLE tasks ADD COLUMN bound_to BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN provider TEXT;
ALTER TABLE staged ADD COLUMN bound_to BIGINT NOT NULL DEFAULT 0;

-- Who made a stored response or a piece of encrypted reasoning, by the hash of its id or text.
CREATE TABLE origins (hash ${key}, provider TEXT NOT NULL, at BIGINT NOT NULL);
CREATE INDEX origins_by_age ON origins (at);

-- Usage is now summed by provider too. An earlier sum gets the provider that the ledger names for its model and day, if
-- it names exactly one, and otherwise none.
CREATE TABLE sole_providers (
    day BIGINT NOT NULL,
    model ${name} NOT NULL,
    provider ${name} NOT NULL,
    PRIMARY KEY (day, model)
);
INSERT INTO sole_providers
SELECT sent_at / 86400000, model, min(provider) FROM requests
GROUP BY sent_at / 86400000, model HAVING min(provider) = max(provider);

ALTER TABLE daily_usage RENAME TO earlier_sums;
CREATE TABLE daily_usage (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    provider ${name} NOT NULL,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, provider, queue, grp)
) ${clustered};
INSERT INTO daily_usage
SELECT day, key_name, model, coalesce(provider, ''), queue, grp, requests, input_tokens, output_tokens
FROM earlier_sums LEFT JOIN sole_providers USING (day, model);
DROP TABLE earlier_sums;

ALTER TABLE usage_by_group RENAME TO earlier_sums;
CREATE TABLE usage_by_group (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    provider ${name} NOT NULL,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, provider, queue, grp)
) ${clustered};
INSERT INTO usage_by_group
SELECT day, key_name, model, coalesce(provider, ''), queue, grp, requests, input_tokens, output_tokens
FROM earlier_sums LEFT JOIN sole_providers USING (day, model);
DROP TABLE earlier_sums;
CREATE INDEX usage_of_a_group ON usage_by_group (grp, day);

ALTER TABLE usage_in_all RENAME TO earlier_sums;
CREATE TABLE usage_in_all (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    provider ${name} NOT NULL,
    queue ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, provider, queue)
) ${clustered};
INSERT INTO usage_in_all
SELECT day, key_name, model, coalesce(provider, ''), queue, requests, input_tokens, output_tokens
FROM earlier_sums LEFT JOIN sole_providers USING (day, model);
DROP TABLE earlier_sums;

DROP TABLE sole_providers;
