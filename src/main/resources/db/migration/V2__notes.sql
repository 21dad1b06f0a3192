-- The notes that digests are related to.
CREATE TABLE notes (
    task ${key},
    -- Little-endian 32-bit floats, of length 1 together.
    vector ${blob} NOT NULL,
    -- What a chat model is shown of the note, as a JSON string.
    gist TEXT NOT NULL
);

-- Groups of notes that lie near each other. Ids are random, and the version rises with every change of members.
CREATE TABLE cells (
    id ${key},
    version BIGINT NOT NULL,
    collection ${name} NOT NULL,
    model ${name} NOT NULL,
    dimensions INTEGER NOT NULL,
    -- The mean of the founders' rotated vectors.
    centre ${blob} NOT NULL
);
CREATE INDEX cells_by_space ON cells (collection, model, dimensions);

-- A row for each note, apart from its vector so that it is cheap to read and to change.
-- A loose note has cell 0 and no sketch.
CREATE TABLE cell_members (
    task ${key},
    cell BIGINT NOT NULL DEFAULT 0,
    collection ${name} NOT NULL,
    model ${name} NOT NULL,
    dimensions INTEGER NOT NULL,
    founder INTEGER NOT NULL DEFAULT 0,
    sketch ${blob}
);
CREATE INDEX cell_members_by_cell ON cell_members (cell, collection, model, dimensions);
