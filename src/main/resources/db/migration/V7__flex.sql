-- Whether the next request asks for the flex tier. Such tasks have lanes of their own, so that others do not wait behind them.
ALTER TABLE tasks ADD COLUMN flex INTEGER NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN flex INTEGER NOT NULL DEFAULT 0;
DROP INDEX tasks_ready;
CREATE INDEX tasks_ready ON tasks (queue, grp, model, flex, priority DESC, seq) WHERE status = 0 AND due_at = 0;
