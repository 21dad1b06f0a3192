-- A pack is one request that several tasks share. All these columns are null for any other request.
-- A task's part of the pack's tokens and cost is the stretch from slice_from to slice_to on a scale of slice_whole.
ALTER TABLE request_shares ADD COLUMN slice_from BIGINT;
ALTER TABLE request_shares ADD COLUMN slice_to BIGINT;
ALTER TABLE request_shares ADD COLUMN slice_whole BIGINT;
ALTER TABLE request_shares ADD COLUMN shared_by INTEGER;
-- The task's own step and reservation. The pack's row has those of its first task.
ALTER TABLE request_shares ADD COLUMN own_step TEXT;
ALTER TABLE request_shares ADD COLUMN own_reserved BIGINT;

-- The row is deleted with its last share.
ALTER TABLE requests ADD COLUMN shares_left INTEGER;
