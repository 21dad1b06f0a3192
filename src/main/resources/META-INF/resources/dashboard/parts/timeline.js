import { duration, moment, number, plainWords } from "../core/format.js";
import { html } from "../core/lib.js";

const SHOWN = 200;

function outcomeOf(request, task) {
  if (request.outcome === "unknown") {
    return task.status === "processing" ? ["processing", "No answer yet"] : ["cancelled", "Outcome unknown"];
  }
  const words = request.outcome === "ok" ? "OK" : plainWords(request.outcome);
  return [request.outcome === "ok" ? "completed" : "failed", [request.status, words].filter(Boolean).join(" ")];
}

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
  return html`
    ${requests.length > SHOWN && html`<p class="empty">The latest ${SHOWN} of ${number(requests.length)} requests.</p>`}
    <table class="timeline">
      <thead>
        <tr>
          <th>Step</th><th class="wide">Sent</th><th>Outcome</th><th class="axis wide">Over ${duration(whole)}</th>
          <th class="amount">Took</th><th class="amount wide">Tokens in / out</th>
        </tr>
      </thead>
      <tbody>
        ${shown.map(
          (request) => html`
          <tr>
            <td>${request.step}<div class="muted small">${request.provider}/${request.model}</div></td>
            <td class="wide muted">${moment(request.sentAt)}</td>
            <td>
              <span class="pill ${request.tone}">${request.words}</span>
              <div class="muted small">${request.providerRequestId}</div>
              ${request.error && html`<div class="muted small" dir="auto">${request.error}</div>`}
            </td>
            <td class="wide">
              <div class="track">
                <span class=${request.tone} style=${{ left: share(request.from - start), width: share(request.length) }} />
              </div>
            </td>
            <td class="amount">${request.duration === null ? "–" : duration(request.duration)}</td>
            <td class="amount wide">
              ${request.usage ? `${number(request.usage.inputTokens)} / ${number(request.usage.outputTokens)}` : "–"}
            </td>
          </tr>`,
        )}
      </tbody>
    </table>`;
}
