// Times Sluice's own cost over each protocol, since hosted providers all use TLS. The provider has no limit and no latency.
// Usage: node bench/tls.mjs [plain] [h1] [h2]
import { completion } from './answers.mjs';
import { report, Service } from './client.mjs';
import { chat, seeded } from './scenarios.mjs';

const random = seeded(1);
const sizes = [
  { name: 'short', tasks: 40_000, prompt: 400, answer: 100 },
  { name: 'long', tasks: 10_000, prompt: 20_000, answer: 4000 },
];

for (const protocol of process.argv.length > 2 ? process.argv.slice(2) : ['plain', 'h1', 'h2']) {
  const sluice = await Service.start({ protocol });
  for (const { name, tasks, prompt, answer } of sizes) {
    const [input, { content }] = [chat(random, prompt, 2000), chat(random, answer).messages[0]];
    sluice.provider.intercept = ({ body }) => {
      const reply = completion(body);
      reply.choices[0].message.content = content;
      return { body: reply };
    };
    const cpuBefore = sluice.usage().cpuMs;
    report(`${protocol}, ${name}`, await sluice.run(tasks, () => ({ type: 'chat', input }), `group=${name}`), 'tasks a second');
    report('CPU a task', (1000 * (sluice.usage().cpuMs - cpuBefore)) / tasks, 'µs');
  }
  await sluice.stop();
}
