// A simulated OpenAI-compatible provider on loopback that enforces a quota and logs what it was sent.
// Alone: `node bench/provider.mjs --port 9000 --rpm 600 --tpm 200000 --latency 300`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { completion, completionChunks, embeddings, outputCap, promptOf, promptTokens } from './answers.mjs';
import { announcedQuota, apiError } from './quota.mjs';

/** The tokens that a request is charged on arrival, by OpenAI's documented rule. Other providers differ. */
export const openAiCharge = (body) => Math.max(promptTokens(body), outputCap(body));

function readBody(request) {
  return new Promise((resolve) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk)).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

async function stream(response, headers, body) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  for (const chunk of completionChunks(body)) {
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    await sleep(20);
  }
  response.end('data: [DONE]\n\n');
}

/**
 * `intercept(call)` may answer in the provider's place with {status, headers, body, delayMs}; a string body goes as is.
 * With `tls` ({key, cert}) it serves HTTPS, and with `streams` too it offers HTTP/2 with so many on a connection.
 * Each logged call has: at, endedAt, path, headers, raw, body, prompt, status, aborted.
 */
export async function startProvider({ port = 0, quota, latencyMs = () => 0, charge = openAiCharge, intercept, keepLog = true, tls, streams } = {}) {
  const provider = { calls: [], answered: 0, refused: 0, peakInFlight: 0, peakConnections: 0, intercept };
  let inFlight = 0;

  async function serve(request, response) {
    const raw = await readBody(request);
    const body = raw ? JSON.parse(raw) : {};
    const call = { at: performance.now(), path: request.url, headers: request.headers, raw, body };
    if (request.method === 'GET') {
      const { status = 200 } = provider.intercept?.({ ...call, prompt: '' }) ?? {};
      if (status !== 200) provider.refused++;
      response.writeHead(status, { 'content-type': 'application/json' });
      return response.end('{"object":"list","data":[{"id":"sim","object":"model","created":0,"owned_by":"bench"}]}');
    }
    if (keepLog) {
      provider.calls.push(Object.assign(call, { prompt: promptOf(body) }));
      response.on('close', () => Object.assign(call, { endedAt: performance.now(), aborted: !response.writableEnded }));
    }

    const verdict = provider.intercept?.(call) ?? quota?.take(charge(body)) ?? {};
    const status = (call.status = verdict.status ?? 200);
    const delay = verdict.delayMs ?? (status === 200 ? latencyMs(body) : 0);
    provider.peakInFlight = Math.max(provider.peakInFlight, ++inFlight);
    if (delay) await sleep(delay, undefined, { ref: false });
    inFlight--;
    provider[status === 200 ? 'answered' : 'refused']++;

    if (status === 200 && body.stream && !verdict.body) return stream(response, verdict.headers, body);
    const normal = request.url.includes('/embeddings') ? embeddings : completion;
    const answer = verdict.body ?? (status === 200 ? normal(body) : apiError('Simulated fault.', 'server_error', null));
    const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
    response.writeHead(status, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(text), ...verdict.headers });
    response.end(text);
  }

  const handle = (request, response) =>
    serve(request, response).catch((error) => {
      if (!response.headersSent) response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify(apiError(error.message, 'invalid_request_error', null)));
    });
  const server = streams
    ? createSecureServer({ ...tls, allowHTTP1: true, settings: { maxConcurrentStreams: streams } }, handle)
    : (tls ? createHttpsServer : createServer)({ ...tls, keepAliveTimeout: 120_000 }, handle);
  const sockets = new Set();
  server.on('connection', (socket) => {
    provider.peakConnections = Math.max(provider.peakConnections, sockets.add(socket).size);
    socket.on('close', () => sockets.delete(socket));
  });
  await once(server.listen({ port, host: '127.0.0.1', backlog: 4096 }), 'listening');
  provider.url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}/v1`;
  provider.stop = () => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  };
  return provider;
}

if (import.meta.main) {
  const option = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({ options: { port: option('9000'), rpm: option('600'), tpm: option('200000'), latency: option('300') } });
  const quota = announcedQuota({ rpm: Number(values.rpm), tpm: Number(values.tpm), fill: 1 });
  const provider = await startProvider({ port: Number(values.port), quota, latencyMs: () => Number(values.latency), keepLog: false });
  console.log(`OPENAI_BASE_URL=${provider.url}`);
}
