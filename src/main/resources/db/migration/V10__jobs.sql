-- A job's tasks are those of its group. "plan" and "content" number its steps and its table, and are 0 until they come.
CREATE TABLE jobs (
    id ${key},
    -- Null from the job's deletion until nothing is left of it.
    name ${name},
    grp ${name} NOT NULL,
    queue ${name} NOT NULL,
    plan BIGINT NOT NULL DEFAULT 0,
    -- 1 if the steps make at most one request for a row.
    asks_once INTEGER NOT NULL DEFAULT 0,
    content BIGINT NOT NULL DEFAULT 0,
    row_count BIGINT NOT NULL DEFAULT 0,
    -- Rises with every change, so that work prepared outside a transaction can tell that it is out of date.
    revision BIGINT NOT NULL DEFAULT 0,
    has_run INTEGER NOT NULL DEFAULT 0,
    -- 1 from a change until it is certain which answers no row asks any more, and those are deleted.
    has_spares INTEGER NOT NULL DEFAULT 0,
    -- What a change has left to clear away: the tasks of earlier steps, and an earlier table.
    stale_tasks INTEGER NOT NULL DEFAULT 0,
    old_content BIGINT NOT NULL DEFAULT 0,
    -- 1 if the table has rows that the one before it lacked, which may be edited ones.
    has_new_rows INTEGER NOT NULL DEFAULT 0,
    -- A run that is being started: how many more rows it covers, after which place, and for whom.
    run_left BIGINT NOT NULL DEFAULT 0,
    run_after BIGINT NOT NULL DEFAULT 0,
    key_name TEXT NOT NULL DEFAULT '',
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX jobs_by_name ON jobs (name);
CREATE INDEX jobs_unsettled ON jobs (id) WHERE has_spares + stale_tasks + old_content + run_left > 0;

-- JSON that is too large for a row that changes: steps under their plan's number, and columns under their content's.
CREATE TABLE job_documents (id ${key}, body ${blob} NOT NULL);

-- A table's content has the id of the upload that wrote it. A slot names the row's task and its answers, and passes to
-- the row of the next table that gives the steps the same values.
CREATE TABLE job_rows (
    content BIGINT NOT NULL,
    place BIGINT NOT NULL,
    slot BIGINT NOT NULL,
    cells ${blob} NOT NULL,
    PRIMARY KEY (content, place)
);
CREATE INDEX job_rows_by_slot ON job_rows (slot);

-- Valid answers, under a hash of their request. A spare one is asked by no row just now, and goes to the first that does.
-- Only those are indexed by hash, since an index in random order costs a page for every answer.
CREATE TABLE job_answers (
    job BIGINT NOT NULL,
    slot BIGINT NOT NULL,
    request ${name} NOT NULL,
    spare INTEGER NOT NULL DEFAULT 0,
    body ${blob} NOT NULL,
    PRIMARY KEY (slot, request)
);
CREATE INDEX job_answers_spare ON job_answers (job, request, slot) WHERE spare = 1;
