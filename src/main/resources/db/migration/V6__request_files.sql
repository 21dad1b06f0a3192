-- The caller's own JSON, which comes back with the result and is never sent. It is erased with the input.
ALTER TABLE inputs ADD COLUMN metadata ${blob};

-- For lines that name no model.
ALTER TABLE batches ADD COLUMN model TEXT;
