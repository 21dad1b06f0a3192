-- One schema for SQLite and PostgreSQL; each database fills in the placeholders for types.
-- Times are epoch milliseconds, and 0 means none. An empty group or key name means none.
-- Statuses: 0 queued, 1 processing, 2 completed, 3 failed, 4 cancelled.
-- Titles and errors are stored as JSON strings, which can hold NUL and lone surrogates.

-- Every write locks this row first, so numbers are given out in the order of commits.
CREATE TABLE head (
    last_seq BIGINT NOT NULL,
    last_event BIGINT NOT NULL,
    forgotten_event BIGINT NOT NULL,
    -- Rises when a queue or a sweep changes.
    revision BIGINT NOT NULL,
    -- Rises when a replica becomes the dispatcher.
    epoch BIGINT NOT NULL
);
INSERT INTO head VALUES (0, 0, 0, 0, 0);

CREATE TABLE replicas (
    id ${key},
    last_commit BIGINT NOT NULL DEFAULT 0,
    alive_until BIGINT NOT NULL DEFAULT 0,
    -- The epoch in which it dispatches, or 0.
    epoch BIGINT NOT NULL DEFAULT 0
);

-- A limit of -1 is no limit.
CREATE TABLE queues (
    name ${name} PRIMARY KEY,
    concurrency BIGINT NOT NULL,
    interval_cap BIGINT NOT NULL,
    interval_ms BIGINT NOT NULL,
    carryover INTEGER NOT NULL,
    sliding INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    token_budget BIGINT NOT NULL,
    tokens_used BIGINT NOT NULL DEFAULT 0
) ${clustered};
INSERT INTO queues VALUES ('default', 1, 1, 1000, 1, 0, 0, -1, 0), ('bulk', -1, -1, -1, 0, 0, 0, -1, 0);

CREATE TABLE tasks (
    seq ${key},
    id ${name} NOT NULL,
    type TEXT NOT NULL,
    title TEXT,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    priority INTEGER NOT NULL,
    max_retries INTEGER NOT NULL,
    timeout_ms BIGINT NOT NULL,
    not_before BIGINT NOT NULL,
    callback_url TEXT,
    key_name TEXT NOT NULL,
    input_bytes INTEGER NOT NULL,
    traceparent TEXT,
    added_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    status INTEGER NOT NULL,
    deadline BIGINT NOT NULL,
    -- The next request.
    model ${name} NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    output_cap INTEGER NOT NULL,
    request_bytes INTEGER NOT NULL,
    due_at BIGINT NOT NULL,
    owner BIGINT NOT NULL,
    attempts INTEGER NOT NULL,
    retries INTEGER NOT NULL,
    free_retries INTEGER NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    finished_at BIGINT NOT NULL,
    error_code TEXT,
    error TEXT
);
CREATE INDEX tasks_ready ON tasks (queue, grp, model, priority DESC, seq) WHERE status = 0 AND due_at = 0;
-- Running tasks are few, so one small index serves every scope.
CREATE INDEX tasks_running ON tasks (seq) WHERE status = 1;
CREATE INDEX tasks_by_queue ON tasks (queue, status, seq) WHERE status <> 1;
CREATE INDEX tasks_by_group ON tasks (grp, status, seq) WHERE status <> 1 AND grp <> '';
CREATE INDEX tasks_finished_by_queue ON tasks (queue, status, version) WHERE status >= 2;
CREATE INDEX tasks_finished_by_group ON tasks (grp, status, version) WHERE status >= 2 AND grp <> '';
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at > 0;
CREATE INDEX tasks_expiring ON tasks (deadline) WHERE deadline > 0 AND status < 2;

-- A table and not an index on tasks, to which PostgreSQL would add an entry at every change of status.
CREATE TABLE task_ids (task_id ${name} PRIMARY KEY, task BIGINT NOT NULL) ${clustered};

-- Bodies are large and never change, so they live apart from the rows that do.
CREATE TABLE inputs (task ${key}, body ${blob} NOT NULL);
-- A task's result, the finished parts of a digest, or the provider's error body.
CREATE TABLE results (task ${key}, http_status INTEGER NOT NULL, body ${blob} NOT NULL);
CREATE TABLE steps (task BIGINT NOT NULL, name ${name} NOT NULL, body ${blob} NOT NULL, PRIMARY KEY (task, name));

-- A few consecutive events of one commit, as a JSON array of arrays:
-- id, task, the task's id, status, queue and group.
CREATE TABLE events (last_id ${key}, at BIGINT NOT NULL, body ${blob} NOT NULL);
-- Apart from the events, since erasing a task erases these.
CREATE TABLE event_errors (event ${key}, task BIGINT NOT NULL, error TEXT NOT NULL);
CREATE INDEX event_errors_by_task ON event_errors (task);

-- The stored tasks of each group in each queue. Here an empty name means all: the row with no group counts its
-- queue's tasks, grouped or not, and the row with neither name counts every task.
CREATE TABLE counts (
    grp ${name} NOT NULL,
    queue ${name} NOT NULL,
    queued BIGINT NOT NULL,
    processing BIGINT NOT NULL,
    completed BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    cancelled BIGINT NOT NULL,
    -- Bounds on the group's events, so that replaying them skips the rest of the history.
    first_event BIGINT NOT NULL,
    last_event BIGINT NOT NULL,
    -- Orders the list of groups, and is 0 for a row that is not in it. It stays the same while a group is active.
    standing BIGINT NOT NULL,
    PRIMARY KEY (grp, queue)
) ${clustered};
CREATE INDEX counts_listed ON counts (standing, grp, queue) WHERE grp <> '';
CREATE INDEX counts_listed_by_queue ON counts (queue, standing, grp) WHERE grp <> '';

-- The current run of each queue, and of all queues under the empty name: its counts, less those of earlier runs.
CREATE TABLE runs (
    queue ${name} PRIMARY KEY,
    earlier_completed BIGINT NOT NULL,
    earlier_failed BIGINT NOT NULL,
    earlier_cancelled BIGINT NOT NULL,
    after_event BIGINT NOT NULL,
    idle_since BIGINT NOT NULL
) ${clustered};

-- Mass cancels that are promised and counted, but have not reached every row yet.
CREATE TABLE sweeps (id ${key}, queue TEXT, grp TEXT, through_event BIGINT NOT NULL, at BIGINT NOT NULL);

-- The ledger: a row for each request, written before it is sent. A relayed call has a number but no task.
CREATE TABLE requests (
    task BIGINT NOT NULL,
    attempt INTEGER NOT NULL,
    step TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    key_name TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'unknown',
    duration_ms BIGINT,
    status INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    provider_request_id TEXT,
    PRIMARY KEY (task, attempt)
) ${clustered} ${updated_once};

-- The ledger summed. Days count from the epoch, in UTC; a relayed call has no queue. Commits only ever add to these
-- rows, and once they are many they are moved into both of the next two tables.
CREATE TABLE daily_usage (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, queue, grp)
) ${clustered};

CREATE TABLE usage_by_group (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, queue, grp)
) ${clustered};
CREATE INDEX usage_of_a_group ON usage_by_group (grp, day);

CREATE TABLE usage_in_all (
    day BIGINT NOT NULL,
    key_name ${name} NOT NULL,
    model ${name} NOT NULL,
    queue ${name} NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, key_name, model, queue)
) ${clustered};

-- What still counts against a queue's interval or a provider's ceiling, so that a restart grants no burst.
CREATE TABLE spends (limiter ${name} NOT NULL, at BIGINT NOT NULL, amount BIGINT NOT NULL);
CREATE INDEX spends_by_limiter ON spends (limiter, at);

-- Small JSON documents that the dispatcher leaves for its successor and for the other replicas.
CREATE TABLE memos (name ${name} PRIMARY KEY, body ${blob} NOT NULL);
