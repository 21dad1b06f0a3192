-- Why a completed task's answer ended: 0 none or not known, 1 stop, 2 tool_calls, 3 length, 4 content_filter.
ALTER TABLE tasks ADD COLUMN finish_reason INTEGER NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN finish_reason INTEGER NOT NULL DEFAULT 0;

-- The listing's indexes take the column in, since indexes of its own would add to the cost of every answer.
DROP INDEX tasks_by_queue;
CREATE INDEX tasks_by_queue ON tasks (queue, status, finish_reason, seq) WHERE status <> 1;
DROP INDEX tasks_by_group;
CREATE INDEX tasks_by_group ON tasks (grp, status, finish_reason, seq) WHERE status <> 1 AND grp <> '';
DROP INDEX tasks_finished_by_queue;
CREATE INDEX tasks_finished_by_queue ON tasks (queue, status, finish_reason, version) WHERE status >= 2;
DROP INDEX tasks_finished_by_group;
CREATE INDEX tasks_finished_by_group ON tasks (grp, status, finish_reason, version) WHERE status >= 2 AND grp <> '';

-- The completed tasks whose answer was cut short.
ALTER TABLE counts ADD COLUMN incomplete BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN earlier_incomplete BIGINT NOT NULL DEFAULT 0;

-- The part of its queue's tokens_used that a request holds until it ends.
ALTER TABLE requests ADD COLUMN reserved BIGINT NOT NULL DEFAULT 0;

-- Apart from the ledger's rows, since erasing a task erases these. The error is a JSON string.
CREATE TABLE request_errors (
    task BIGINT NOT NULL,
    attempt INTEGER NOT NULL,
    error TEXT NOT NULL,
    PRIMARY KEY (task, attempt)
);
