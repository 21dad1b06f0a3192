// node bench/routes.mjs [sqlite|postgres] [SCALE]
// Times unusual backlogs, and then every other route over the history that they leave.
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI, { toFile } from 'openai';
import { medianMs, report, Service, timed, usualTask } from './client.mjs';
import { chat, seeded } from './scenarios.mjs';

const [store = 'sqlite', scale = 1] = [process.argv[2], Number(process.argv[3] ?? 1)];
const random = seeded(2);
const sluice = await Service.start({ store });
const rate = async (what, count, action) => report(what, (1000 * count) / (await timed(action)), 'a second');
const latency = async (what, path) => report(what, await medianMs(31, () => sluice.call('GET', path)), 'ms');
const drain = async (what, ...backlog) => report(what, await sluice.run(...backlog), 'a second');

await sluice.run(20_000, usualTask, 'group=warm-up');
const usual = 10_000 * scale;
await drain('usual tasks', usual, (n) => ({ ...usualTask(), id: `usual-${n}` }), 'group=usual');
const long = chat(random, 100_000, 100);
await drain('100 KB prompts', 200 * scale, () => ({ type: 'chat', input: long }), 'group=long', 20);
const embedding = () => ({ type: 'embeddings', input: { model: 'sim', input: chat(random, 400).messages[0].content, dimensions: 3072 } });
await drain('3,072-dimension embeddings', 500 * scale, embedding, 'group=vectors');
await drain('tasks in 1,000 groups (× scale)', 4000 * scale, (n) => ({ ...usualTask(), group: `g${n % (1000 * scale)}` }), 'queue=bulk');
const ofModel = (n) => ({ type: 'chat', input: { ...usualTask().input, model: `sim-${n % (20 * scale)}` } });
await drain('tasks for 20 models (× scale)', 4000 * scale, ofModel, 'group=models');

await latency('read a task', `/api/tasks/usual-${usual / 2}`);
await latency('its requests', `/api/tasks/usual-${usual / 2}/requests`);
await latency('list 100', `/api/tasks?after=${usual}`);
await latency('list a small group', '/api/tasks?group=g7');
await latency('list by a status that none has', '/api/tasks?queue=bulk&status=failed');
await latency('list as finished', `/api/tasks?order=finished&after=${usual}`);
await latency('snapshot of a group', '/api/queue/status?group=usual');
await latency('groups', '/api/groups');
await latency('usage by model and day', '/api/usage?by=model,day');
await latency('providers', '/api/providers');
await latency('metrics', '/q/metrics');
await rate('export, tasks', usual, () => sluice.call('GET', '/api/tasks?group=usual', undefined, { accept: 'application/x-ndjson' }));
await rate('event replay, events', 3 * usual, async () => {
  const { body } = await sluice.pool.request({ method: 'GET', path: '/api/events?group=usual&after=0' });
  let lineBreaks = 0;
  for await (const bytes of body) {
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lineBreaks++;
    if (lineBreaks >= 4 * 3 * usual) break;
  }
});

const openai = new OpenAI({ baseURL: `${sluice.process.url}/v1`, apiKey: 'unused' });
const endpoint = '/v1/chat/completions';
const lines = Array.from({ length: 4000 * scale }, (_, n) => JSON.stringify({ custom_id: `${n}`, method: 'POST', url: endpoint, body: usualTask().input }));
await rate('batch from upload to download, lines', lines.length, async () => {
  const file = await openai.files.create({ purpose: 'batch', file: await toFile(Buffer.from(lines.join('\n')), 'in.jsonl') });
  let batch = await openai.batches.create({ input_file_id: file.id, endpoint, completion_window: '24h' });
  for (; batch.status !== 'completed'; batch = await openai.batches.retrieve(batch.id)) {
    if (batch.status === 'failed') throw new Error(JSON.stringify(batch.errors));
    await sleep(20);
  }
  await (await openai.files.content(batch.output_file_id)).arrayBuffer();
});

await sluice.pause(true);
await sluice.submit(4000 * scale, usualTask, 'group=undone');
await rate('cancel and retry, tasks', 4000 * scale, async () => {
  await sluice.call('POST', '/api/queue/cancel?group=undone');
  await sluice.call('POST', '/api/queue/retry?group=undone&status=cancelled');
});
await rate('erase a group, tasks', 4000 * scale, () => sluice.call('DELETE', '/api/tasks?group=models'));
await sluice.restart({ SLUICE_RETENTION: '1s' }, 'SIGTERM');
const finished = 20_000 + usual + (200 + 500 + 4000 + 4000) * scale;
await rate('retention, tasks', finished, async () => {
  while ((await sluice.call('GET', '/api/tasks?status=completed&limit=1&bodies=false')).items.length) await sleep(50);
});
await sluice.stop();
