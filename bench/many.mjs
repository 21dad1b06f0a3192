// Prints the CPU time of a task when the same backlog is spread over few and over many models, groups and tenants.
// Usage: node bench/many.mjs [models|groups|tenants]... [--tasks 57000] [--store sqlite]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { report, Service, usualTask } from './client.mjs';

const KEY = 'the-key-of-the-bench-operator';
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tasks: { type: 'string', default: '57000' }, store: { type: 'string', default: 'sqlite' } },
});
const tasks = Number(values.tasks);
const WARM_UP = 15_000;
const LONGEST_QUIET_MS = 30_000;

function ofModel(model) {
  const task = usualTask();
  return { ...task, input: { ...task.input, model } };
}

const kinds = {
  models: { counts: [1900, 19_000], submit: (sluice, count) => sluice.submit(tasks, (n) => ofModel(`sim-${n % count}`), 'group=models') },
  groups: { counts: [1900, 19_000], submit: (sluice, count) => sluice.submit(tasks, (n) => ({ ...usualTask(), group: `g${n % count}` }), 'queue=bulk') },
  tenants: {
    counts: [1, 1000],
    async submit(sluice, count) {
      for (let n = 0; n < count; n++) {
        await sluice.call('PUT', `/api/tenants/t${n}`, '{}');
        await sluice.submit(Math.floor((tasks + n) / count), usualTask, 'group=work', 1000, { 'sluice-tenant': `t${n}` });
      }
    },
  },
};

/** Microseconds of CPU a task, from the end of the pause to the last answer. */
async function drain(sluice, count, submit) {
  await sluice.pause(true);
  await submit();
  const last = sluice.provider.answered + count;
  const before = sluice.usage().cpuMs;
  await sluice.pause(false);
  // A snapshot would show one tenant's tasks alone.
  for (let seen = -1, quietMs = 0; sluice.provider.answered < last; await sleep(100)) {
    quietMs = sluice.provider.answered === seen ? quietMs + 100 : 0;
    if (quietMs > LONGEST_QUIET_MS) throw new Error(`${last - seen} tasks were never answered`);
    seen = sluice.provider.answered;
  }
  return (1000 * (sluice.usage().cpuMs - before)) / count;
}

for (const kind of positionals.length ? positionals : Object.keys(kinds)) {
  for (const count of kinds[kind].counts) {
    const sluice = await Service.start({ store: values.store, env: { SLUICE_API_KEYS: KEY }, key: KEY });
    await drain(sluice, WARM_UP, () => sluice.submit(WARM_UP, usualTask, 'group=warm-up'));
    report(`CPU a task, ${kind}: ${count}`, await drain(sluice, tasks, () => kinds[kind].submit(sluice, count)), 'µs');
    await sluice.stop();
  }
}
