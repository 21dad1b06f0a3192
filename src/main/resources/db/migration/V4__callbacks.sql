-- The outbox: a row for each finished task that has a callback URL, written with the status that finishes it.
CREATE TABLE callbacks (
    task ${key},
    -- The event that finished the task. A task that is retried and finishes again has a new delivery.
    event BIGINT NOT NULL,
    -- The URL's host and port.
    receiver ${name} NOT NULL,
    -- When to send it next, or 0 once it is delivered or given up.
    due_at BIGINT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    last_attempt_at BIGINT NOT NULL DEFAULT 0,
    -- Why the last attempt failed.
    error TEXT
);
CREATE INDEX callbacks_due ON callbacks (receiver, due_at) WHERE due_at > 0;
