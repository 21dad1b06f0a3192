-- Work too large for one commit, hidden until it is published: staged tasks, or the parts of a file.
-- States: OPEN, PUBLISHED (moving into tasks), DISCARDED (being deleted).
CREATE TABLE uploads (id ${key}, owner BIGINT NOT NULL, state TEXT NOT NULL);

-- Tasks' rows as they will be. Their inputs are in the inputs table already, under their final numbers.
-- "replaces" is the number of the finished task that has the id now, or 0.
CREATE TABLE staged AS
SELECT tasks.*, CAST(0 AS BIGINT) AS upload, CAST(0 AS BIGINT) AS line, CAST(0 AS BIGINT) AS replaces
FROM tasks WHERE seq < 0;
CREATE UNIQUE INDEX staged_in_order ON staged (upload, seq);
CREATE INDEX staged_by_id ON staged (id);

-- "content" names the file's parts. The file name is stored as a JSON string.
CREATE TABLE files (
    seq ${key},
    id ${name} NOT NULL,
    content BIGINT NOT NULL,
    filename TEXT NOT NULL,
    purpose TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX files_by_id ON files (id);
CREATE INDEX files_by_age ON files (created_at);
CREATE INDEX files_expiring ON files (expires_at) WHERE expires_at > 0;

-- A part of a result file is one task's line, so that it can be erased with the task. Other parts have the task 0.
CREATE TABLE file_parts (
    content BIGINT NOT NULL,
    place BIGINT NOT NULL,
    task BIGINT NOT NULL,
    body ${blob} NOT NULL,
    PRIMARY KEY (content, place)
);
CREATE INDEX file_parts_by_task ON file_parts (task) WHERE task > 0;

-- A batch's tasks are the group that has its id. Metadata, errors and usage are JSON as the API shows them.
CREATE TABLE batches (
    seq ${key},
    id ${name} NOT NULL,
    type TEXT NOT NULL,
    input_file ${name} NOT NULL,
    completion_window TEXT NOT NULL,
    metadata ${blob} NOT NULL,
    key_name TEXT NOT NULL,
    -- How long its result files are kept, or 0 for good.
    keep_ms BIGINT NOT NULL,
    traceparent TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    upload BIGINT NOT NULL DEFAULT 0,
    total BIGINT NOT NULL DEFAULT 0,
    started_at BIGINT NOT NULL DEFAULT 0,
    cancelled_at BIGINT NOT NULL DEFAULT 0,
    expired_at BIGINT NOT NULL DEFAULT 0,
    finalizing_at BIGINT NOT NULL DEFAULT 0,
    -- The last event that its result files take account of.
    through_event BIGINT NOT NULL DEFAULT 0,
    finished_at BIGINT NOT NULL DEFAULT 0,
    errors ${blob},
    output_file ${name},
    error_file ${name},
    completed BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    token_usage ${blob},
    -- 1 from the deletion of its last file until its tasks are erased.
    erasing INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX batches_by_id ON batches (id);
CREATE INDEX batches_by_finish ON batches (finished_at);
CREATE INDEX batches_by_input ON batches (input_file);
CREATE INDEX batches_by_output ON batches (output_file);
CREATE INDEX batches_by_error ON batches (error_file);
CREATE INDEX batches_erasing ON batches (seq) WHERE erasing = 1;
