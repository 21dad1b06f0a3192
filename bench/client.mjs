// What the benchmarks outside the race share: a Sluice with a provider behind it, and ways to time it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { peakMemoryMb, scratchFolder, startPostgres, startSluice, usage } from './processes.mjs';
import { startProvider } from './provider.mjs';
import { chat, seeded } from './scenarios.mjs';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const report = (what, value, unit) => console.log(`| ${what} | ${value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 2 : 0 })} ${unit} |`);

export async function timed(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

export async function medianMs(times, action) {
  const samples = [];
  for (let n = 0; n < times; n++) samples.push(await timed(action));
  return median(samples);
}

const random = seeded(1);
export const usualTask = () => ({ type: 'chat', input: chat(random, 400, 100) });

function selfSigned() {
  const [keyFile, certFile] = ['key.pem', 'cert.pem'].map((name) => join(scratchFolder(), name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile], { stdio: 'ignore' });
  return { certFile, tls: { key: readFileSync(keyFile), cert: readFileSync(certFile) } };
}

/**
 * Sluice on a new store, before a provider that has no limit and no latency unless `provider` gives it some.
 * The provider speaks `plain` HTTP, or `h1` or `h2` over TLS.
 */
export class Service {
  static async start({ store = 'sqlite', protocol = 'plain', provider, env, key } = {}) {
    const service = new Service();
    service.login = key && { authorization: `Bearer ${key}` };
    const { certFile, tls } = protocol === 'plain' ? {} : selfSigned();
    const streams = protocol === 'h2' && (provider?.streams ?? 100);
    service.trust = certFile && { SLUICE_CA_FILE: certFile };
    service.provider = await startProvider({ keepLog: false, ...provider, tls, streams });
    service.postgres = store === 'postgres' ? await startPostgres() : undefined;
    await service.launch(env);
    return service;
  }

  async launch(env) {
    const database = this.postgres && { SLUICE_DATABASE_URL: this.postgres.url };
    this.process = await startSluice(this.provider, { dataDir: this.process?.dataDir, env: { ...database, ...this.trust, ...env } });
    this.pool = new Pool(this.process.url, { connections: 64 });
    await this.call('GET', '/q/health/ready');
  }

  /** Ends it with the signal, and returns the milliseconds that it takes to be ready again. */
  async restart(env, signal = 'SIGKILL') {
    await this.pool.destroy();
    await this.process.stop(signal);
    return timed(() => this.launch(env));
  }

  async call(method, path, body, headers) {
    const response = await this.pool.request({ method, path, body, headers: { ...this.login, ...headers } });
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${text}`);
    return response.headers['content-type']?.startsWith('application/json') ? JSON.parse(text) : text;
  }

  pause = (paused) => this.call('PUT', '/api/queues/bulk', JSON.stringify({ paused }));
  snapshot = (query) => this.call('GET', `/api/queue/status?${query}&tasks=0`);
  usage = () => usage(this.process.pids);
  peakMemoryMb = () => peakMemoryMb(this.process.pids[0]);

  async submit(count, taskOf, query, perRequest = 1000, headers) {
    for (let from = 0; from < count; from += perRequest) {
      const lines = Array.from({ length: Math.min(perRequest, count - from) }, (_, n) => JSON.stringify(taskOf(from + n)));
      await this.call('POST', `/api/tasks/bulk?${query}`, lines.join('\n'), headers);
    }
  }

  async drained(query) {
    for (;;) {
      const { active, failed } = await this.snapshot(query);
      if (failed) throw new Error(`${failed} tasks failed`);
      if (active === 0) return;
      await sleep(50);
    }
  }

  /** Tasks a second, from the first submission to the last answer. */
  async run(count, taskOf, query, perRequest) {
    return (1000 * count) / (await timed(() => this.submit(count, taskOf, query, perRequest).then(() => this.drained(query))));
  }

  /** Tasks a second over a stretch of a backlog that outlasts it. */
  async pace(query, seconds) {
    const before = await this.snapshot(query);
    const elapsed = await timed(() => sleep(1000 * seconds));
    const after = await this.snapshot(query);
    if (after.active === 0) throw new Error('the backlog ran dry');
    return (1000 * (after.completed - before.completed)) / elapsed;
  }

  async stop() {
    await this.pool.destroy();
    await this.process.stop();
    await this.postgres?.stop();
    this.provider.stop();
  }
}
