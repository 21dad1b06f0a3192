-- A request gets an id of its own, from the same numbers as tasks, and a task has a share in it.
-- A request of no task has one share, under a number that no task has.
CREATE TABLE request_shares (
    task BIGINT NOT NULL,
    attempt INTEGER NOT NULL,
    request BIGINT NOT NULL,
    PRIMARY KEY (task, attempt)
) ${clustered};
INSERT INTO request_shares
SELECT task, attempt, (SELECT last_seq FROM head) + row_number() OVER (ORDER BY task, attempt) FROM requests;
UPDATE head SET last_seq = last_seq + (SELECT count(*) FROM request_shares);

ALTER TABLE requests RENAME TO requests_by_task;
-- The ledger: a row for each request, written before it is sent.
CREATE TABLE requests (
    id ${key},
    step TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    key_name TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    -- The part of its queue's tokens_used that it holds until it ends.
    reserved BIGINT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'unknown',
    duration_ms BIGINT,
    status INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    provider_request_id TEXT
) ${updated_once};
INSERT INTO requests
SELECT request, step, provider, model, key_name, sent_at, reserved, outcome, duration_ms, status, input_tokens, output_tokens,
    provider_request_id
FROM request_shares JOIN requests_by_task USING (task, attempt);
DROP TABLE requests_by_task;
