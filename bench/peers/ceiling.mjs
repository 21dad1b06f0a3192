// No store, no limit, no retry: about the most that the bench itself lets through on this machine.
import { callProvider, concurrency, serve, settle } from './front.mjs';

const waiting = [];
let [next, running] = [0, 0];

async function work() {
  running++;
  while (next < waiting.length) {
    const task = waiting[next++];
    await callProvider(task.input).then(() => settle(task, 'completed'), () => settle(task, 'failed'));
  }
  running--;
}

serve((tasks) => {
  waiting.push(...tasks);
  while (running < concurrency && next < waiting.length) work();
});
