// node bench/limits.mjs [idle] [latency] [relay] [live] [watchers] [million] [large]
import { execFile } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Pool } from 'undici';
import { median, medianMs, report, Service, timed, usualTask } from './client.mjs';
import { scratchFolder } from './processes.mjs';
import { announcedQuota } from './quota.mjs';
import { chat, seeded } from './scenarios.mjs';

const warmUp = (sluice) => sluice.run(60_000, usualTask, 'group=warm-up');

/** Requests a second under `wrk -c64`, after a run to warm up. */
async function hammer(url, body, headers = {}) {
  const script = join(scratchFolder(), 'post.lua');
  writeFileSync(script, `wrk.method = "POST"\nwrk.body = [==[${body}]==]\n`);
  const flags = Object.entries({ 'content-type': 'application/json', ...headers }).flatMap((header) => ['-H', header.join(': ')]);
  const wrk = () => promisify(execFile)('wrk', ['-t1', '-c64', '-d10s', '-s', script, ...flags, `${url}/v1/chat/completions`]);
  await wrk();
  const { stdout } = await wrk();
  if (stdout.includes('Non-2xx')) throw new Error(stdout);
  return Number(/Requests\/sec:\s+(\S+)/.exec(stdout)[1]);
}

/** Reports how long a phase takes, how snapshots fare meanwhile, and the peak of memory so far. */
async function watch(sluice, phase, action) {
  const waits = [];
  let over = false;
  const watcher = (async () => {
    while (!over) {
      waits.push(await timed(() => sluice.call('GET', '/api/queue/status')));
      await sleep(100);
    }
  })();
  const seconds = (await timed(action)) / 1000;
  over = true;
  await watcher;
  const cells = [`${seconds.toFixed(1)} s`, `${median(waits).toFixed(0)} ms, ${Math.max(...waits).toFixed(0)} ms`, `${sluice.peakMemoryMb().toFixed(0)} MB`];
  console.log(`| ${phase} | ${cells.join(' | ')} |`);
}

const benchmarks = {
  async idle(sluice) {
    report('start to ready', await sluice.restart(), 'ms');
    await sleep(2000);
    const before = sluice.usage();
    await sleep(10_000);
    report('idle memory', sluice.usage().memoryMb, 'MB');
    report('idle CPU', (sluice.usage().cpuMs - before.cpuMs) / 10, 'ms a second');
  },

  async latency(sluice) {
    const samples = [];
    for (let n = 0; n < 600; n++) {
      const arrived = new Promise((resolve) => (sluice.provider.intercept = ({ at }) => resolve(at)));
      const began = performance.now();
      await sluice.call('POST', '/api/tasks', JSON.stringify({ ...usualTask(), queue: 'bulk' }));
      samples.push((await arrived) - began);
      await sleep(10);
    }
    report('idle submit to provider request, median', median(samples), 'ms');
  },

  /** With PEER_URL set to a running Portkey gateway, it measures that too. */
  async relay(sluice) {
    const body = JSON.stringify(usualTask().input);
    report('relay', await hammer(sluice.process.url, body), 'requests a second');
    const direct = new Pool(new URL(sluice.provider.url).origin);
    const oneByOne = (pool) => medianMs(1000, () => pool.request({ method: 'POST', path: '/v1/chat/completions', body }).then((r) => r.body.text()));
    report('relay adds, median', (await oneByOne(sluice.pool)) - (await oneByOne(direct)), 'ms');
    await direct.destroy();
    if (process.env.PEER_URL) {
      const headers = { 'x-portkey-provider': 'openai', 'x-portkey-custom-host': sluice.provider.url, authorization: 'Bearer sk-simulated' };
      report('Portkey', await hammer(process.env.PEER_URL, body, headers), 'requests a second');
    }
  },

  /** Live calls behind a backlog that fills a quota of one request each 100 ms. */
  async live(sluice) {
    const quota = announcedQuota({ rpm: 600, tpm: 1e7 });
    let arrived;
    sluice.provider.intercept = ({ at, body }) => {
      if (body.user === 'live') arrived = at;
      return { delayMs: 300, ...quota.take(100) };
    };
    await sluice.submit(2000, usualTask, 'group=backlog');
    await sleep(8000);
    const waits = [];
    for (let n = 0; n < 20; n++) {
      const began = performance.now();
      await sluice.call('POST', '/v1/chat/completions', JSON.stringify({ ...usualTask().input, user: 'live' }));
      waits.push(arrived - began);
      await sleep(330 + 7 * n);
    }
    report('a live call waits behind the backlog, median', median(waits), 'ms');
    report('and at most', Math.max(...waits), 'ms');
  },

  async watchers(sluice) {
    await warmUp(sluice);
    await sluice.pause(true);
    await sluice.submit(700_000, usualTask, 'group=watched');
    await sluice.pause(false);
    await sleep(4000);
    const alone = await sluice.pace('group=watched', 8);

    await sluice.pause(true);
    const clients = [];
    for (let n = 0; n < 5000; n++) {
      const client = { socket: connect(sluice.process.port, '127.0.0.1'), last: 0, longestGap: 0 };
      client.socket.write('GET /api/queue/stream?group=watched HTTP/1.1\r\nHost: localhost\r\n\r\n');
      client.socket.on('data', () => {
        const now = performance.now();
        [client.longestGap, client.last] = [Math.max(client.longestGap, now - client.last), now];
      });
      clients.push(client);
      if (n % 100 === 99) await new Promise((resolve) => client.socket.once('data', resolve));
    }
    await sluice.pause(false);
    await sleep(3000);
    for (const client of clients) client.longestGap = 0;
    const watched = await sluice.pace('group=watched', 8);
    const now = performance.now();
    report('drain, unwatched', alone, 'tasks a second');
    report('drain with 5,000 SSE clients', watched, 'tasks a second');
    report('longest gap between snapshots', Math.max(...clients.map((c) => Math.max(c.longestGap, now - c.last))), 'ms');
    for (const client of clients) client.socket.destroy();
  },

  /** Give SLUICE_CMD a small heap for this one. */
  async million(sluice) {
    await warmUp(sluice);
    await sluice.pause(true);
    await sluice.submit(40_000, usualTask, 'group=small');
    const small = 40_000_000 / (await timed(() => sluice.pause(false).then(() => sluice.drained('group=small'))));
    report('drain of 40,000 waiting', small, 'tasks a second');

    await sluice.pause(true);
    report('submitting 1,100,000', 1.1e9 / (await timed(() => sluice.submit(1_100_000, usualTask, 'group=large'))), 'tasks a second');
    await sluice.pause(false);
    report('drain with over a million waiting', await sluice.pace('group=large', 6), 'tasks a second');
    report('snapshot while it drains, median', await medianMs(50, () => sluice.call('GET', '/api/queue/status')), 'ms');
    await sluice.pause(true);
    await benchmarks.idle(sluice);
    report('snapshot at rest, median', await medianMs(200, () => sluice.call('GET', '/api/queue/status')), 'ms');
    let cancelled;
    const answered = await timed(async () => ({ cancelled } = await sluice.call('POST', '/api/queue/cancel?group=large')));
    report(`cancelling ${cancelled.toLocaleString('en')}: answer`, answered, 'ms');
    report('and every row rewritten', (await timed(() => sluice.call('GET', '/api/tasks?group=large&status=queued'))) / 1000, 's');
  },

  /** 200,000 lines of 4 KB through both ways in. Give SLUICE_CMD a small heap. */
  async large(sluice) {
    const quota = announcedQuota({ rpm: 1e7, tpm: 1e11, fill: 1 });
    sluice.provider.intercept = () => ({ ...quota.take(1000), delayMs: 20 });
    const [file, input, url] = [join(scratchFolder(), 'backlog.jsonl'), chat(seeded(3), 4000, 100), sluice.process.url];
    const write = (lineOf) => {
      writeFileSync(file, '');
      for (let from = 0; from < 200_000; from += 1000) {
        appendFileSync(file, Array.from({ length: 1000 }, (_, n) => `${JSON.stringify(lineOf(`line-${from + n}`))}\n`).join(''));
      }
    };
    const curl = async (...flags) => (await promisify(execFile)('curl', ['-sS', '--fail-with-body', ...flags])).stdout;

    write((id) => ({ id, type: 'chat', input }));
    await watch(sluice, 'bulk: upload and run', () => curl('-XPOST', '-T', file, `${url}/api/tasks/bulk?group=g`).then(() => sluice.drained('group=g')));
    await watch(sluice, 'bulk: export', () => curl('-o', '/dev/null', '-H', 'Accept: application/x-ndjson', `${url}/api/tasks?group=g`));

    const endpoint = '/v1/chat/completions';
    write((custom_id) => ({ custom_id, method: 'POST', url: endpoint, body: input }));
    await watch(sluice, 'batch: upload, run and download', async () => {
      const { id } = JSON.parse(await curl('-F', 'purpose=batch', '-F', `file=@${file}`, `${url}/v1/files`));
      let batch = await sluice.call('POST', '/v1/batches', JSON.stringify({ input_file_id: id, endpoint, completion_window: '24h' }));
      while (!batch.output_file_id && batch.status !== 'failed') batch = await sleep(100).then(() => sluice.call('GET', `/v1/batches/${batch.id}`));
      if (batch.request_counts.completed !== 200_000) throw new Error(JSON.stringify(batch));
      await curl('-o', '/dev/null', `${url}/v1/files/${batch.output_file_id}/content`);
    });
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks)) {
  if (!benchmarks[name]) throw new Error(`unknown name ${name}; choose from ${Object.keys(benchmarks).join(', ')}`);
  const sluice = await Service.start();
  await benchmarks[name](sluice).finally(() => sluice.stop());
}
