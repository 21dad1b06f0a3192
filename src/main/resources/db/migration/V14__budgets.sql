-- Every budget, with its balance in the present period. Amounts are tokens, or money in units of 10^-12 dollars.
CREATE TABLE budgets (
    -- QUEUE, GROUP or TENANT. A job's budget is its group's.
    kind ${name} NOT NULL,
    name ${name} NOT NULL,
    -- TOKENS or MONEY.
    unit ${name} NOT NULL,
    amount BIGINT NOT NULL,
    -- NEVER, DAILY or MONTHLY.
    renewal TEXT NOT NULL,
    -- The period's first day.
    since BIGINT NOT NULL,
    spent BIGINT NOT NULL,
    reserved BIGINT NOT NULL,
    -- Until then tasks stand back for a live call that waits for room.
    wanted_until BIGINT NOT NULL DEFAULT 0,
    -- Rises with every change, from the same numbers as tasks.
    version BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, name, unit)
) ${clustered};

INSERT INTO budgets (kind, name, unit, amount, renewal, since, spent, reserved)
SELECT 'QUEUE', name, 'TOKENS', token_budget, 'NEVER', 0, tokens_used, 0 FROM queues WHERE token_budget >= 0;
ALTER TABLE queues DROP COLUMN token_budget;

-- What each task's share in a request holds of its budgets until it is settled.
CREATE TABLE reservations (
    request BIGINT NOT NULL,
    -- 0 for a live call.
    task BIGINT NOT NULL,
    queue ${name} NOT NULL,
    grp ${name} NOT NULL,
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    money BIGINT NOT NULL,
    -- The replica that awaits the answer; 0 if any can fetch it; -1 once that replica has died and it counts as spent.
    holder BIGINT NOT NULL,
    PRIMARY KEY (request, task)
) ${clustered};
CREATE INDEX reservations_by_holder ON reservations (holder) WHERE holder > 0;

-- What budgets were charged for requests that ended with no known cost, which the sums of usage therefore lack.
CREATE TABLE assumed_costs (
    grp ${name} NOT NULL,
    queue ${name} NOT NULL,
    day BIGINT NOT NULL,
    money BIGINT NOT NULL,
    PRIMARY KEY (grp, queue, day)
) ${clustered};

-- The least output cap that is worth sending, after a budget's cap has cut an answer of the task.
ALTER TABLE tasks ADD COLUMN least_cap INTEGER NOT NULL DEFAULT 0;
ALTER TABLE staged ADD COLUMN least_cap INTEGER NOT NULL DEFAULT 0;
