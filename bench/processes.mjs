// Starts Sluice, the peers and their databases on loopback, and measures their CPU time and memory.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const children = new Set();
const folders = [];
process.on('exit', () => {
  for (const child of children) killGroup(child, 'SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

function killGroup(child, signal) {
  try {
    process.kill(-child.pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'sluice-bench-')));
  return folders.at(-1);
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const listens = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(socket.end() && true)).on('error', () => resolve(false));
  });

/** Runs a shell command in a process group of its own and waits until it listens on `port`. */
async function launch(command, port, { env = {}, ...options } = {}) {
  const logFile = join(scratchFolder(), 'log');
  const log = openSync(logFile, 'w');
  const child = spawn('sh', ['-c', `exec ${command}`], { env: { ...process.env, ...env }, detached: true, stdio: ['ignore', log, log], ...options });
  children.add(child);
  const exited = once(child, 'exit').then(() => children.delete(child));
  const output = () => readFileSync(logFile, 'utf8');
  const deadline = Date.now() + 60_000;
  while (!(await listens(port))) {
    if (!children.has(child) || Date.now() > deadline) throw new Error(`did not start: ${command}: ${output().trim().slice(-1500)}`);
    await sleep(10);
  }
  const stop = (signal = 'SIGKILL') => (killGroup(child, signal), exited);
  return { port, url: `http://127.0.0.1:${port}`, pids: [child.pid], output, stop };
}

export async function startRedis({ durable }) {
  const port = await freePort();
  const persistence = durable ? '--appendonly yes --appendfsync always' : '--appendonly no';
  return launch(`redis-server --bind 127.0.0.1 --port ${port} --save '' ${persistence} --dir ${scratchFolder()}`, port);
}

/** A new PostgreSQL cluster with default durability. PostgreSQL refuses root, so root runs it as `postgres`. */
export async function startPostgres() {
  const [port, folder] = [await freePort(), scratchFolder()];
  const bin = `/usr/lib/postgresql/${readdirSync('/usr/lib/postgresql').at(-1)}/bin`;
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const user = { cwd: folder, ...(process.getuid() === 0 && { uid: id('-u'), gid: id('-g') }) };
  chmodSync(folder, 0o777);
  execFileSync(`${bin}/initdb`, ['-D', `${folder}/db`, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'], user);
  const server = await launch(`${bin}/postgres -D ${folder}/db -h 127.0.0.1 -p ${port} -k ${folder}`, port, user);
  while (!server.output().includes('ready to accept')) await sleep(50);
  return { ...server, url: `postgres://postgres@127.0.0.1:${port}/postgres`, stop: () => server.stop('SIGQUIT') };
}

/** Sluice as built in the current folder. SLUICE_CMD names another command, such as the native binary. */
export async function startSluice(provider, { dataDir = scratchFolder(), env } = {}) {
  const port = await freePort();
  const command = process.env.SLUICE_CMD ?? 'java -jar target/quarkus-app/quarkus-run.jar';
  const settings = { QUARKUS_HTTP_PORT: port, SLUICE_DATA_DIR: dataDir, OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-simulated', ...env };
  return { ...(await launch(command, port, { env: settings })), dataDir };
}

export async function startPeer(name, provider, env) {
  const port = await freePort();
  return launch(`node ${import.meta.dirname}/peers/${name}.mjs`, port, { env: { PORT: port, OPENAI_BASE_URL: provider.url, ...env } });
}

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return ''; // The process has ended.
  }
}

/** The most that the kernel has seen resident. Samples would miss it, as it comes while the collector has stopped the process. */
export const peakMemoryMb = (pid) => Number(/^VmHWM:\s+(\d+)/m.exec(readProc(pid, 'status'))[1]) / 1024;

/** CPU milliseconds and proportional resident megabytes of these processes and their descendants. */
export function usage(pids) {
  const total = { cpuMs: 0, memoryMb: 0 };
  const tree = [...pids];
  for (const pid of tree) {
    tree.push(...readProc(pid, `task/${pid}/children`).split(' ').filter(Boolean));
    const ticks = readProc(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15);
    total.cpuMs += 10 * ticks.reduce((sum, value) => sum + Number(value), 0);
    total.memoryMb += Number(/^Pss:\s+(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
  }
  return total;
}
