// Runs a steady mixed load with retention on, and fails unless memory, disk and open files level off.
// Usage: node bench/soak.mjs [sqlite|postgres] [minutes]
import { execFile } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import OpenAI, { toFile } from 'openai';
import { median, report, usualTask } from './client.mjs';
import { startPostgres, startSluice, usage } from './processes.mjs';
import { startProvider } from './provider.mjs';
import { seeded } from './scenarios.mjs';

const [store = 'sqlite', minutes = '30'] = process.argv.slice(2);
const PERIODS = 6;
const periodMs = (60_000 * Number(minutes)) / PERIODS;
/** Tasks expire early in the first period, and the judgement leaves out the first two. */
const retention = `${Math.ceil(periodMs / 3000)}s`;
const ALLOWED_GROWTH = 0.1;

const onJvm = !process.env.SLUICE_CMD;
process.env.SLUICE_CMD = onJvm ? 'java -Xmx256m -jar target/quarkus-app/quarkus-run.jar' : `${process.env.SLUICE_CMD} -Xmx256m`;

const random = seeded(1);
const provider = await startProvider({
  keepLog: false,
  latencyMs: () => 50 + 400 * random(),
  // Only plain chat tasks have a `user`. Some of them are retried, and some fail.
  intercept: ({ body }) => (body.user && random() < 0.02 ? { status: random() < 0.5 ? 500 : 413 } : undefined),
});
const receiver = createServer((request, response) => request.resume().on('end', () => response.end()));
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const receiverHost = `127.0.0.1:${receiver.address().port}`;

const operator = randomUUID();
const postgres = store === 'postgres' ? await startPostgres() : undefined;
const sluice = await startSluice(provider, {
  env: {
    ...(postgres && { SLUICE_DATABASE_URL: postgres.url }),
    SLUICE_RETENTION: retention,
    SLUICE_API_KEYS: operator,
    SLUICE_CALLBACK_HOSTS: receiverHost,
    SLUICE_CALLBACK_SECRET: `whsec_${randomBytes(32).toString('base64')}`,
  },
});

async function call(key, method, path, content, signal) {
  const body = typeof content === 'object' ? JSON.stringify(content) : content;
  const response = await fetch(sluice.url + path, { method, body, signal, headers: { authorization: `Bearer ${key}` } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text;
}

const { model } = usualTask().input;
for (const name of [model, 'gpt-4o-mini', 'text-embedding-3-small']) await call(operator, 'PUT', `/api/prices/${name}`, { input: 1, output: 4 });
await call(operator, 'PUT', '/api/tenants/team', { budget: { usd: 100_000, per: 'day' } });
const team = JSON.parse(await call(operator, 'POST', '/api/tenants/team/keys', { name: 'soak' })).key;
const sdk = new OpenAI({ baseURL: `${sluice.url}/v1`, apiKey: team, maxRetries: 0 });

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const lines = (count, make) => times(count, (n) => JSON.stringify(make(n))).join('\n');
const text = () => `${randomUUID()} ${usualTask().input.messages.at(-1).content}`;
const chatTask = (rest) => ({ id: randomUUID(), type: 'chat', input: { ...usualTask().input, user: 'soak' }, ...rest });

async function runJob() {
  const job = `/api/jobs/${randomUUID()}`;
  const schema = { type: 'object', required: ['claims'], properties: { claims: { type: 'array', items: { type: 'string' } } } };
  const find = { name: 'find', model, prompt: `${job}: {{text}}`, schema };
  await call(team, 'PUT', job, { steps: [find, { name: 'judge', model, forEach: 'find.claims', prompt: '{{item}}' }] });
  await call(team, 'PUT', `${job}/rows`, lines(100, () => ({ text: text() })));
  const { counts } = JSON.parse(await call(team, 'POST', `${job}/run?wait=600`));
  if (counts.completed !== counts.total) throw new Error(`${job}: ${JSON.stringify(counts)}`);
  await call(team, 'GET', `${job}/results?format=xlsx`);
}

async function runBatch() {
  const requests = lines(50, (n) => ({ custom_id: `line-${n}`, body: usualTask().input }));
  const file = await sdk.files.create({ file: await toFile(Buffer.from(requests), 'requests.jsonl'), purpose: 'batch' });
  await sdk.batches.create({ input_file_id: file.id, endpoint: '/v1/chat/completions', completion_window: '24h' });
}

async function submitAndCancel() {
  const group = randomUUID();
  await call(operator, 'POST', `/api/tasks/bulk?group=${group}`, lines(50, () => chatTask()));
  await call(operator, 'POST', `/api/queue/cancel?group=${group}&running=true`);
}

const watchAndLeave = (path) =>
  call(operator, 'GET', path, undefined, AbortSignal.timeout(3000)).catch((error) => {
    if (!['TimeoutError', 'AbortError'].includes(error.name)) throw error;
  });

/** Each kind of work, and the seconds between two of its starts. */
const load = [
  [1, () => call(operator, 'POST', '/api/tasks/bulk?group=chat', lines(60, () => chatTask()))],
  [1, () => call(team, 'POST', '/api/tasks/bulk?group=chunks', lines(30, () => ({ type: 'embeddings', input: { model: 'text-embedding-3-small', input: text() } })))],
  [0.2, () => call(team, 'POST', '/api/tasks?wait=600', chatTask({ queue: 'bulk', callbackUrl: `http://${receiverHost}/` }))],
  [1, () => call(team, 'POST', '/api/tasks', { type: 'digest', queue: 'bulk', input: { collection: 'notes', text: text() } })],
  [0.5, () => call(team, 'POST', '/v1/chat/completions', { ...usualTask().input, stream: random() < 0.5 })],
  [10, runJob],
  [10, runBatch],
  [10, submitAndCancel],
  [5, () => Promise.all(['/api/events', '/api/queue/stream?group=chat', '/api/overview'].map(watchAndLeave))],
  [15, () => call(operator, 'GET', '/q/metrics')],
];
const errors = [];
for (const [seconds, work] of load) setInterval(() => work().catch((error) => errors.push(error)), 1000 * seconds);

const run = async (command, ...args) => (await promisify(execFile)(command, args, { maxBuffer: 1 << 24 })).stdout;
const [pid] = sluice.pids;

async function sample() {
  const bytes = await (postgres ? run('psql', postgres.url, '-Atc', 'SELECT pg_database_size(current_database())') : run('du', '-sb', sluice.dataDir));
  return { 'Memory, MB': usage([pid]).memoryMb, 'Disk, MB': parseInt(bytes) / 2 ** 20, 'Open files': readdirSync(`/proc/${pid}/fd`).length };
}

/** A leak within the heap's limit does not show in the size of the process. The histogram collects the garbage first. */
const liveHeapMb = async () => Number(/^Total\s+\d+\s+(\d+)/m.exec(await run('jcmd', String(pid), 'GC.class_histogram'))[1]) / 2 ** 20;

const periods = [];
while (periods.length < PERIODS) {
  const samples = [];
  for (const end = Date.now() + periodMs; Date.now() < end; await sleep(periodMs / 60)) samples.push(await sample());
  const period = Object.fromEntries(Object.keys(samples[0]).map((what) => [what, median(samples.map((one) => one[what]))]));
  if (onJvm) period['Live heap, MB'] = await liveHeapMb();
  periods.push(period);
  console.log(Object.entries(period).map(([what, value]) => `${what}: ${value.toFixed(1)}`).join('; '));
}

const metrics = await call(operator, 'GET', '/q/metrics');
const total = (name) => [...metrics.matchAll(new RegExp(`^${name}\\{.* (\\S+)$`, 'gm'))].reduce((sum, match) => sum + Number(match[1]), 0);
report(`Finished, with a retention of ${retention}`, total('sluice_tasks_finished_total'), 'tasks');
report('Unfinished', total('sluice_queue_tasks'), 'tasks');
report('Sent', total('sluice_requests_total'), 'requests');
report('Failed', errors.length, 'calls');
for (const error of errors.slice(0, 5)) console.error(error);

const growths = Object.keys(periods[0]).map((what) => {
  const [middle, last] = [2, 4].map((first) => periods[first][what] + periods[first + 1][what]);
  report(`${what}: the last third over the middle one`, 100 * (last / middle - 1), '%');
  return last / middle - 1;
});
const level = growths.every((growth) => growth <= ALLOWED_GROWTH);
console.log(level ? 'Level.' : 'Still growing.');
process.exit(level && errors.length === 0 ? 0 : 1);
