-- Tiers: 0 standard, 1 flex, 2 batch. "tier" is that of the next request, and "asked_tier" the caller's choice.
ALTER TABLE tasks RENAME COLUMN flex TO tier;
ALTER TABLE tasks ADD COLUMN asked_tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN standard_after BIGINT NOT NULL DEFAULT 0;
ALTER TABLE staged RENAME COLUMN flex TO tier;
ALTER TABLE staged ADD COLUMN asked_tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN standard_after BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN standard_after BIGINT NOT NULL DEFAULT 0;
CREATE INDEX tasks_turning_standard ON tasks (standard_after)
WHERE standard_after > 0 AND tier > 0 AND status = 0 AND request_bytes > 0;

-- Sluice's batches at providers. A row is written before its file is uploaded, and "input_file" before the batch is
-- created. It is deleted after the provider's files.
CREATE TABLE remote_batches (
    id ${key},
    -- In the file's name and the batch's metadata, so that both can be found if an answer is lost.
    mark TEXT NOT NULL,
    provider ${name} NOT NULL,
    model TEXT NOT NULL,
    asked_model TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    line_count BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    input_file TEXT,
    remote_id TEXT,
    -- 1 once its results are stored, or it is certain to have none.
    ended INTEGER NOT NULL DEFAULT 0,
    output_file TEXT,
    error_file TEXT
);

-- Requests for providers' batches, under their ids in the ledger, until their tasks have taken the answers.
-- A task that waits for them is queued with a due_at of -1.
CREATE TABLE remote_lines (
    id ${key},
    task BIGINT NOT NULL,
    attempt INTEGER NOT NULL,
    -- Its name among its task's requests, and a hash of what was asked.
    name TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    -- Lines of one pile may share a file.
    pile ${name} NOT NULL,
    priority INTEGER NOT NULL,
    standard_after BIGINT NOT NULL,
    -- 0 while it waits for a batch, and -1 once it is answered.
    batch BIGINT NOT NULL DEFAULT 0,
    -- Its line number in the batch's file.
    place INTEGER NOT NULL DEFAULT 0,
    http_status INTEGER NOT NULL DEFAULT 0,
    body_bytes INTEGER NOT NULL,
    embedding_inputs INTEGER NOT NULL,
    endpoint TEXT NOT NULL,
    asked_model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    output_cap INTEGER NOT NULL,
    -- The output cap that Sluice wrote into it for a budget's sake, or 0.
    budget_cap BIGINT NOT NULL,
    -- What the ledger needs to settle it, which may be after its task is erased.
    step TEXT NOT NULL,
    provider ${name} NOT NULL,
    model TEXT NOT NULL,
    key_name TEXT NOT NULL,
    queue TEXT NOT NULL,
    grp ${name} NOT NULL,
    sent_at BIGINT NOT NULL,
    reserved BIGINT NOT NULL,
    -- The task that wrote it, which another may since have replaced.
    reserved_for BIGINT NOT NULL
);
CREATE INDEX remote_lines_by_task ON remote_lines (task);
CREATE INDEX remote_lines_waiting ON remote_lines (provider, pile, priority DESC, id) WHERE batch = 0;
CREATE INDEX remote_lines_by_batch ON remote_lines (batch, place) WHERE batch > 0;
CREATE INDEX remote_lines_open ON remote_lines (grp) WHERE batch >= 0;
CREATE INDEX remote_lines_turning_standard ON remote_lines (provider, standard_after) WHERE batch = 0 AND standard_after > 0;

-- A line's request and then, in its place, the answer. It is erased with its task.
CREATE TABLE remote_bodies (line ${key}, body ${blob} NOT NULL);
