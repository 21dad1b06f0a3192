// Times a backlog of one-chunk embeddings tasks against the pace that the quota allows, and checks every vector.
// Usage: node bench/embeddings.mjs [open|capped]... [--tasks 50000] [--seed 1] [--characters 550] [--dimensions 256] [--store sqlite]
import { deepStrictEqual, strictEqual } from 'node:assert';
import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { promptTokens } from './answers.mjs';
import { Service, timed } from './client.mjs';
import { announcedQuota, apiError } from './quota.mjs';
import { chat, seeded } from './scenarios.mjs';

const RPM = 300;
const TPM = 5_000_000;
const LATENCY_MS = [200, 800];
const BAD_TEXT = 'A text that the model will not take.';

const scenarios = {
  /** The token limit binds, once requests are shared. */
  open: { mostInputs: 2048, badTexts: 0 },
  /** A limit that nothing announces, so the request limit binds. The refusal is in the same words as that of the bad text. */
  capped: { mostInputs: 32, badTexts: 1 },
};

const option = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tasks: option('50000'), seed: option('1'), characters: option('550'), dimensions: option('256'), store: option('sqlite') },
});
const [tasks, seed, characters, dimensions] = [values.tasks, values.seed, values.characters, values.dimensions].map(Number);

function vectorOf(text) {
  const random = seeded(createHash('sha1').update(text).digest().readUInt32BE());
  return Array.from({ length: dimensions }, () => Math.floor(1e9 * random()) / 1e9);
}

/** Every request counts against the quota, and its vectors come in reverse order. */
function simulate({ mostInputs }, quota, random, billed) {
  return ({ body }) => {
    const texts = [body.input].flat();
    const refused = texts.length > mostInputs || texts.includes(BAD_TEXT);
    const tokens = refused ? 0 : promptTokens(body);
    const verdict = quota.take(tokens);
    if (verdict.status !== 200) return verdict;
    if (refused) return { ...verdict, status: 400, delayMs: 50, body: apiError('The request cannot be served.', 'invalid_request_error', null) };
    billed.tokens += tokens;
    const data = texts.map((text, index) => ({ object: 'embedding', index, embedding: vectorOf(text) })).reverse();
    const delayMs = LATENCY_MS[0] + random() * (LATENCY_MS[1] - LATENCY_MS[0]);
    return { ...verdict, delayMs, body: { object: 'list', data, model: body.model, usage: { prompt_tokens: tokens, total_tokens: tokens } } };
  };
}

/** Returns the tokens that the tasks say they used. */
async function checkEachVector(service, texts) {
  const { body } = await service.pool.request({ method: 'GET', path: '/api/tasks?group=chunks', headers: { accept: 'application/x-ndjson' } });
  let [seen, tokens] = [0, 0];
  for await (const line of createInterface({ input: body })) {
    const task = JSON.parse(line);
    const text = texts[Number(task.id)];
    strictEqual(task.status, text === BAD_TEXT ? 'failed' : 'completed');
    if (text !== BAD_TEXT) deepStrictEqual(task.result.data, [{ object: 'embedding', index: 0, embedding: vectorOf(text) }]);
    tokens += task.usage.inputTokens;
    seen++;
  }
  strictEqual(seen, texts.length);
  return tokens;
}

async function run(scenario) {
  const random = seeded(seed);
  const texts = Array.from({ length: tasks }, (_, n) => `${n} ${chat(random, characters * (0.4 + 1.2 * random())).messages[0].content}`);
  for (let n = 0; n < scenario.badTexts; n++) texts[Math.floor(random() * tasks)] = BAD_TEXT;
  const service = await Service.start({ store: values.store });
  try {
    const quota = announcedQuota({ rpm: RPM, tpm: TPM });
    const billed = { tokens: 0 };
    service.provider.intercept = simulate(scenario, quota, random, billed);
    quota.start();
    let state;
    const elapsedMs = await timed(async () => {
      await service.submit(tasks, (n) => ({ id: `${n}`, type: 'embeddings', input: { model: 'sim', input: texts[n] } }), 'group=chunks');
      while ((state = await service.snapshot('group=chunks')).active > 0) await sleep(100);
    });
    strictEqual(await checkEachVector(service, texts), billed.tokens);
    const idealMs = quota.idealMs(Math.ceil(tasks / scenario.mostInputs), billed.tokens) + (LATENCY_MS[0] + LATENCY_MS[1]) / 2;
    const { answered, refused } = service.provider;
    return [state.completed, state.failed, (elapsedMs / 1000).toFixed(1), `${((100 * idealMs) / elapsedMs).toFixed(1)}%`, answered, refused];
  } finally {
    await service.stop();
  }
}

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const header = ['scenario', 'completed', 'failed', 'seconds', 'pace', 'requests answered', 'refused'];
row(...header);
row(...header.map(() => '---'));
for (const name of positionals.length ? positionals : Object.keys(scenarios)) {
  if (!scenarios[name]) throw new Error(`unknown name ${name}; choose from ${Object.keys(scenarios).join(', ')}`);
  row(name, ...(await run(scenarios[name])));
}
