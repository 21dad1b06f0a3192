import { dollars, duration, moment, number, plainWords } from "../core/format.js";
import { html } from "../core/lib.js";
import { Table } from "./table.js";

const SHOWN = 200;

function outcomeOf(request, task) {
  if (request.outcome === "unknown") {
    const underWay = task.status === "processing" || task.waiting?.reason === "provider_batch";
    return underWay ? ["processing", "No answer yet"] : ["cancelled", "Outcome unknown"];
  }
  const words = request.outcome === "ok" ? "OK" : plainWords(request.outcome);
  return [request.outcome === "ok" ? "completed" : "failed", [request.status, words].filter(Boolean).join(" ")];
}

const Outcome = ({ request }) => html`
  <span class="pill ${request.tone}">${request.words}</span>
  <div class="muted small">${request.providerRequestId}</div>
  ${request.sharedBy > 1 && html`<div class="muted small">Shared by ${number(request.sharedBy)} tasks</div>`}
  ${request.error && html`<div class="muted small" dir="auto">${request.error}</div>`}`;

/** A task's requests on one time axis, so that the waits between them show. */
export function Timeline({ task, requests, now }) {
  if (requests.length === 0) {
    return html`<p class="empty">No request has been sent.</p>`;
  }
  const shown = requests.slice(-SHOWN).map((request) => {
    const [tone, words] = outcomeOf(request, task);
    const from = Date.parse(request.sentAt);
    const length = request.duration ?? (tone === "processing" ? Math.max(0, Date.parse(now.at) - from) : 0);
    return { ...request, tone, words, from, length };
  });
  const start = shown[0].from;
  const whole = Math.max(1, ...shown.map(({ from, length }) => from + length - start));
  const share = (ms) => `${(ms * 100) / whole}%`;
  const track = ({ tone, from, length }) => html`
    <div class="track"><span class=${tone} style=${{ left: share(from - start), width: share(length) }} /></div>`;
  const columns = [
    {
      name: "Step",
      show: (request) => html`${request.step}<div class="muted small">${request.provider}/${request.model}</div>`,
    },
    { name: "Sent", kind: "wide muted", show: (request) => moment(request.sentAt) },
    { name: "Outcome", kind: "prose", show: (request) => html`<${Outcome} request=${request} />` },
    { name: `Over ${duration(whole)}`, kind: "axis wide", show: track },
    { name: "Took", kind: "amount", show: (request) => (request.duration === null ? "–" : duration(request.duration)) },
    {
      name: "Tokens in / out",
      kind: "amount",
      show: ({ usage }) => (usage ? `${number(usage.inputTokens)} / ${number(usage.outputTokens)}` : "–"),
    },
    { name: "Cost", kind: "amount", show: (request) => (request.tone === "processing" ? "–" : dollars(request.cost)) },
  ];
  return html`
    ${requests.length > SHOWN && html`<p class="empty">The latest ${SHOWN} of ${number(requests.length)} requests.</p>`}
    <${Table} kind="stacked" columns=${columns} rows=${shown} />`;
}
