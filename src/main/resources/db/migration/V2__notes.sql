-- The notes that digests are related to. Ids rise in the order of commits and are never reused,
-- so an index in memory catches up by reading past the last id it has.
CREATE TABLE notes_head (last_id BIGINT NOT NULL);
INSERT INTO notes_head VALUES (0);

CREATE TABLE notes (
    id ${key},
    task BIGINT NOT NULL,
    collection ${name} NOT NULL,
    model ${name} NOT NULL,
    dimensions INTEGER NOT NULL,
    -- What a chat model is shown of the note, as a JSON string.
    gist TEXT NOT NULL,
    -- Little-endian 32-bit floats, of length 1 together.
    vector ${blob} NOT NULL
);
CREATE UNIQUE INDEX notes_by_task ON notes (task);
CREATE INDEX notes_by_space ON notes (collection, model, dimensions, id);
