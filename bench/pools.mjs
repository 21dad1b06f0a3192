// node bench/pools.mjs [accounts] [outage] [shared] [--seed 1] [--scale 1] [--with sqlite|postgres|replicas]
// Sluice is told only the members' addresses.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { report } from './client.mjs';
import { startPostgres, startSluice } from './processes.mjs';
import { startProvider } from './provider.mjs';
import { announcedQuota } from './quota.mjs';
import { chat, seeded } from './scenarios.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({ allowPositionals: true, options: { seed: option('1'), scale: option('1'), with: option('sqlite') } });
const RPMS = [600, 1200, 2400];
const SUM = RPMS.reduce((sum, rpm) => sum + rpm);
const FILL = 0.02;
const OUTAGE_MS = 20_000;
const LIVE_EVERY_MS = 200;
const account = (rpm) => ({ rpm, quota: announcedQuota({ rpm, tpm: 5_000_000, fill: FILL }) });

async function call(sluice, method, path, body) {
  const response = await fetch(sluice.url + path, { method, body });
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
  return response.json();
}

/** Runs a backlog over a pool of these accounts. `meanwhile` is given the run as it begins, and is waited for. */
async function run(random, accounts, count, meanwhile = () => {}) {
  const members = await Promise.all(accounts.map(({ quota }) => startProvider({ quota, latencyMs: () => 200 + 600 * random() })));
  const postgres = values.with === 'sqlite' ? undefined : await startPostgres();
  const env = { ...(postgres && { SLUICE_DATABASE_URL: postgres.url }) };
  members.forEach(({ url }, n) => {
    const prefix = `SLUICE_PROVIDERS_${n === 0 ? 'DEFAULT' : `KEY${n}`}`;
    Object.assign(env, { [`${prefix}_BASE_URL`]: url, [`${prefix}_MODELS`]: 'sim' });
  });
  const replicas = [await startSluice(members[0], { env })];
  if (values.with === 'replicas') replicas.push(await startSluice(members[0], { env }));
  // Of two replicas, the later one does not dispatch.
  const sluice = replicas.at(-1);

  await call(sluice, 'PUT', '/api/queues/bulk', '{"paused":true}');
  const lines = Array.from({ length: count }, () => JSON.stringify({ type: 'chat', input: chat(random, 400, 100) }));
  await call(sluice, 'POST', '/api/tasks/bulk?group=backlog', lines.join('\n'));
  for (const { quota } of accounts) quota.start();
  const race = { sluice, members, began: performance.now(), over: false };
  await call(sluice, 'PUT', '/api/queues/bulk', '{"paused":false}');
  const beside = meanwhile(race);
  while (!race.over) {
    await sleep(200);
    const { active, failed } = await call(sluice, 'GET', '/api/queue/status?group=backlog&tasks=0');
    Object.assign(race, { over: active === 0, failed });
  }
  await beside;
  for (const each of [...replicas, postgres, ...members]) await each?.stop();
  return { ...race, calls: members.flatMap(({ calls }) => calls) };
}

const percent = (what, part, whole) => report(what, (100 * part) / whole, '%');
const withStatus = (calls, status) => calls.filter((each) => each.status === status);

/** The pace is the least time in which the quotas admit the backlog, over the time until its last request was admitted. */
function reportPace(name, { calls, began, failed }, count, rpm) {
  const lastAt = withStatus(calls, 200).reduce((latest, { at }) => Math.max(latest, at), 0);
  percent(`${name}: pace`, 60_000 * (count / rpm - FILL), lastAt - began);
  percent(`${name}: refused`, withStatus(calls, 429).length, count);
  report(`${name}: failed`, failed, 'tasks');
}

const scenarios = {
  /** Three accounts of different sizes. */
  async accounts(random, scale) {
    const count = Math.round(SUM * scale);
    reportPace('accounts', await run(random, RPMS.map(account), count), count, SUM);
  },

  /** The same with live calls, while one account, which the seed picks, answers 503 for 20 s. */
  async outage(random, scale) {
    const down = Math.floor(random() * RPMS.length);
    const fromMs = 5000 + 5000 * random();
    const isDuring = (at, began) => at - began >= fromMs && at - began < fromMs + OUTAGE_MS;
    const live = [];
    const count = Math.round(SUM * Math.max(scale, 0.6));
    const { calls, began, failed } = await run(random, RPMS.map(account), count, async (race) => {
      race.members[down].intercept = ({ at }) => (isDuring(at, race.began) ? { status: 503 } : undefined);
      while (!race.over) {
        const body = JSON.stringify(chat(random, 400, 100));
        live.push(call(race.sluice, 'POST', '/v1/chat/completions', body).then(() => true, () => false));
        await sleep(LIVE_EVERY_MS * 2 * random());
      }
      await Promise.all(live);
    });
    const admitted = withStatus(calls, 200).filter(({ at }) => isDuring(at, began));
    percent(`outage of the ${RPMS[down]} a minute: pace, of what was left`, admitted.length, ((SUM - RPMS[down]) * OUTAGE_MS) / 60_000);
    report('outage: failed', failed, 'tasks');
    percent(`outage: failed, of ${live.length} live calls`, (await Promise.all(live)).filter((ok) => !ok).length, live.length);
    report('outage: sent to the member that was down', withStatus(calls, 503).length, 'requests');
  },

  /** Two keys of one account. */
  async shared(random, scale) {
    const [one, count] = [account(2400), Math.round(2400 * scale)];
    reportPace('shared', await run(random, [one, one], count), count, one.rpm);
  },
};

if (!['sqlite', 'postgres', 'replicas'].includes(values.with)) throw new Error('--with takes sqlite, postgres or replicas');
for (const name of positionals.length > 0 ? positionals : Object.keys(scenarios)) {
  if (!scenarios[name]) throw new Error(`unknown name ${name}; choose from ${Object.keys(scenarios).join(', ')}`);
  // Neighbouring seeds begin with nearly the same numbers.
  await scenarios[name](seeded(Math.imul(Number(values.seed), 2654435761)), Number(values.scale));
}
