// Times a job's import, run, export and changes, beside the same requests as plain chat tasks.
// Usage: node bench/jobs.mjs [sqlite|postgres] [rows]
import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { report, Service, timed } from './client.mjs';
import { scratchFolder } from './processes.mjs';
import { chat, seeded } from './scenarios.mjs';

const [store = 'sqlite', size = '100000'] = process.argv.slice(2);
const rows = Number(size);
process.env.SLUICE_CMD = process.env.SLUICE_CMD ? `${process.env.SLUICE_CMD} -Xmx256m` : 'java -Xmx256m -jar target/quarkus-app/quarkus-run.jar';

const random = seeded(1);
const { model } = chat(random, 200, 100);
const texts = Array.from({ length: 1000 }, () => chat(random, 200, 100).messages.at(-1).content);
const textOf = (n) => `Ticket ${n}: ${texts[n % texts.length]}`;
const schema = {
  type: 'object',
  required: ['category', 'urgent'],
  additionalProperties: false,
  properties: { category: { type: 'string', enum: ['billing', 'bug', 'other'] }, urgent: { type: 'boolean' } },
};
const step = { name: 'triage', model, prompt: 'Classify this ticket:\n{{Ticket Text}}', schema };
const task = (n) => ({
  type: 'chat',
  input: {
    model,
    messages: [{ role: 'user', content: `Classify this ticket:\n${textOf(n)}` }],
    response_format: { type: 'json_schema', json_schema: { name: 'triage', strict: true, schema } },
  },
});

/** Written beforehand, so that making it is not timed. */
async function fileOf(header, count, lineOf) {
  const file = join(scratchFolder(), 'rows');
  await pipeline(function* () {
    yield header;
    for (let from = 0; from < count; from += 1000) yield Array.from({ length: Math.min(1000, count - from) }, (_, n) => `${lineOf(from + n)}\n`).join('');
  }, createWriteStream(file));
  return file;
}

const tableOf = (count, numberOf = (n) => n) => fileOf('Id,Ticket Text\n', count, (n) => `${n},"${textOf(numberOf(n))}"`);

/** The CPU time is Sluice's own, and says more than the rate does on a machine that has other work. */
async function rate(service, what, action) {
  const before = service.usage().cpuMs;
  const perSecond = (1000 * rows) / (await timed(action));
  report(what, perSecond, `rows/s, ${Math.round((1000 * (service.usage().cpuMs - before)) / rows)} CPU µs/row`);
  return perSecond;
}

/** Each measurement has a store of its own, and a JVM that a smaller load of the same kind has warmed up. */
async function onNewService(measure) {
  const service = await Service.start({ store });
  try {
    return await measure(service);
  } finally {
    await service.stop();
  }
}

const warmUpRows = Math.min(rows, 30_000);

const plain = await onNewService(async (service) => {
  await service.run(warmUpRows, task, 'group=warm-up');
  const file = await fileOf('', rows, (n) => JSON.stringify(task(n)));
  return rate(service, 'Plain chat tasks, submitted and run', async () => {
    await service.call('POST', '/api/tasks/bulk?group=plain', createReadStream(file));
    await service.drained('group=plain');
  });
});

await onNewService(async (service) => {
  const define = (job, steps) => service.call('PUT', `/api/jobs/${job}`, JSON.stringify({ steps }));
  const send = (job, file) => service.call('PUT', `/api/jobs/${job}/rows`, createReadStream(file));

  async function run(job, requests) {
    const before = service.provider.answered;
    let state = await service.call('POST', `/api/jobs/${job}/run`);
    while (state.running) state = await service.call('GET', `/api/jobs/${job}?wait=60`);
    const paid = service.provider.answered - before;
    if (state.counts.completed !== state.counts.total || paid !== requests) throw new Error(`${paid} requests, not ${requests}: ${JSON.stringify(state.counts)}`);
  }

  await define('warm-up', [step]);
  await send('warm-up', await tableOf(warmUpRows));
  await run('warm-up', warmUpRows);

  await define('tickets', [step]);
  const table = await tableOf(rows);
  const imported = await rate(service, 'Import', () => send('tickets', table));
  const ran = await rate(service, 'Run', () => run('tickets', rows));
  report('Import and run, against plain chat tasks', 100 / (1 / imported + 1 / ran) / plain, '%');
  report('Reading the job', await timed(() => service.call('GET', '/api/jobs/tickets')), 'ms');
  for (const format of ['jsonl', 'csv', 'xlsx']) {
    await rate(service, `Export as ${format}`, async () => {
      const { statusCode, body } = await service.pool.request({ method: 'GET', path: `/api/jobs/tickets/results?format=${format}` });
      if (statusCode !== 200) throw new Error(`${format}: ${statusCode} ${await body.text()}`);
      await pipeline(body, createWriteStream('/dev/null'));
    });
  }

  const edited = await tableOf(rows, (n) => (n % 100 === 0 ? rows + n : rows - 1 - n));
  await rate(service, 'Import again, reversed and with 1% edited', () => send('tickets', edited));
  await rate(service, 'Run after that', () => run('tickets', Math.ceil(rows / 100)));
  await rate(service, 'Rename the step', () => define('tickets', [{ ...step, name: 'kind' }]));
  await rate(service, 'Run after that, with no request', () => run('tickets', 0));
  report('Memory', service.usage().memoryMb, 'MB');
  await rate(service, 'Delete', () => service.call('DELETE', '/api/jobs/tickets'));
});
