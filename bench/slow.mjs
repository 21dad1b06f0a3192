// Runs a backlog of slow answers under a high request limit, so that tens of thousands are in flight. Sluice is told nothing.
// Usage: node bench/slow.mjs [h2|h1|plain] [--rpm 30000] [--seconds 60] [--spread 0.2] [--minutes 10] [--streams 100]
//   [--characters 400] [--answer 4000] [--seed 1] [--store sqlite]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { completion } from './answers.mjs';
import { report, Service } from './client.mjs';
import { announcedQuota } from './quota.mjs';
import { chat, seeded } from './scenarios.mjs';

const defaults = { rpm: 30_000, seconds: 60, spread: 0.2, minutes: 10, streams: 100, characters: 400, answer: 4000, seed: 1, store: 'sqlite' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: String(value) }])),
});
const { rpm, seconds, spread, minutes, streams, characters, answer, seed } = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));
const [protocol = 'h2'] = positionals;

const random = seeded(seed);
const tasks = Math.round(rpm * minutes);
const quota = announcedQuota({ rpm, tpm: 1e12 });
const content = chat(random, answer).messages[0].content;
const admittedAt = [];

function intercept({ body }) {
  const verdict = quota.take(1);
  if (verdict.status !== 200) return verdict;
  admittedAt.push(performance.now());
  const reply = completion(body);
  reply.choices[0].message.content = content;
  return { ...verdict, body: reply, delayMs: 1000 * seconds * (1 + spread * (2 * random() - 1)) };
}

const service = await Service.start({ store: values.store, protocol, provider: { intercept, streams } });
await service.pause(true);
await service.submit(tasks, () => ({ type: 'chat', input: chat(random, characters, 2000) }), 'group=slow');

const cpuBefore = service.usage().cpuMs;
let slowestMs = 0;
quota.start();
const began = performance.now();
await service.pause(false);
for (let active = tasks; active > 0; await sleep(1000)) {
  const asked = performance.now();
  const snapshot = await service.snapshot('group=slow');
  slowestMs = Math.max(slowestMs, performance.now() - asked);
  if (snapshot.failed) throw new Error(`${snapshot.failed} tasks failed`);
  active = snapshot.active;
}

const idealMs = quota.idealMs(tasks, 0);
const { provider } = service;
report(`Pace of ${tasks} tasks over ${protocol}, to the last request`, (100 * idealMs) / (admittedAt.at(-1) - began), '%');
// Nothing is known of the quota until a first answer, and what it saved meanwhile goes out in one wave.
const steady = admittedAt.filter((at) => at > began + 3000 * seconds);
if (steady.length > 1) report("Pace after three answers' time", (100 * steady.length * 60_000) / (steady.at(-1) - steady[0]) / rpm, '%');
report('Refused', provider.refused, 'requests');
report('Answered more than once', provider.answered - tasks, 'requests');
report('Peak in flight', provider.peakInFlight, 'requests');
report('Peak connections', provider.peakConnections, 'connections');
report('Peak memory', service.peakMemoryMb(), 'MB');
report('CPU a task', (1000 * (service.usage().cpuMs - cpuBefore)) / tasks, 'µs');
report('Slowest snapshot', slowestMs, 'ms');
await service.stop();
