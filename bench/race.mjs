// node bench/race.mjs [SCENARIO...] [--with sluice,bullmq] [--scale 1] [--seed 1]
import { parseArgs } from 'node:util';
import { contenders, heat } from './heat.mjs';
import { lengthy, scenarios, seeded } from './scenarios.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { with: option('sluice,bullmq'), scale: option('1'), seed: option('1') },
});
const chosen = positionals.length ? positionals : Object.keys(scenarios).filter((name) => !lengthy.includes(name));
const names = values.with.split(',');
for (const [asked, known] of [[chosen, scenarios], [names, contenders]]) {
  const unknown = asked.find((name) => !known[name]);
  if (unknown) throw new Error(`unknown name ${unknown}; choose from ${Object.keys(known).join(', ')}`);
}

const percent = (share) => (share === undefined ? '' : `${(100 * share).toFixed(1)}%`);
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const header = ['scenario', 'contender', 'completed', 'failed', 'seconds', 'tasks/s', 'pace', 'refused', 'neighbour refused', 'peak in flight', 'CPU µs/task', 'MB'];
row(...header);
row(...header.map(() => '---'));
for (const scenario of chosen) {
  for (const name of names) {
    const r = await heat(name, scenarios[scenario](seeded(Number(values.seed)), Number(values.scale)));
    row(scenario, name, r.completed, r.failed, r.seconds.toFixed(1), r.tasksPerSecond.toFixed(0), percent(r.pace), r.refused,
      percent(r.neighbourRefused), r.peakInFlight, r.cpuMicrosPerTask.toFixed(0), r.memoryMb.toFixed(0));
  }
}
