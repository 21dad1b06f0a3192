import { count, number, percent, rate, span } from "../core/format.js";
import { html } from "../core/lib.js";
import { explain } from "../core/reasons.js";
import { link } from "../core/router.js";

export const STATUSES = {
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
  processing: "Running",
  queued: "Queued",
};

export const finished = (counts) => counts.total - counts.active;

export const Status = ({ status }) => html`<span class="pill ${status}">${STATUSES[status]}</span>`;

export const Bar = ({ counts, label }) => html`
  <div class="bar" role="progressbar" aria-label=${label} aria-valuemax=${counts.total} aria-valuenow=${finished(counts)}>
    ${Object.keys(STATUSES).map(
      (status) =>
        counts[status] > 0 &&
        html`
      <span class=${status} style=${{ flexGrow: counts[status] }} />`,
    )}
  </div>`;

/** The count of each status, which leads to those tasks. */
export const Legend = ({ counts, scope }) => html`
  <div class="legend">
    ${Object.entries(STATUSES).map(
      ([status, name]) =>
        counts[status] > 0 &&
        html`
      <a class="dot ${status}" href=${link("tasks", { ...scope, status })}>
        <b>${number(counts[status])}</b> ${name.toLowerCase()}
      </a>`,
    )}
    ${counts.incomplete > 0 && html`<span class="muted"><b>${number(counts.incomplete)}</b> of the completed cut short</span>`}
  </div>`;

export function Reason({ waiting }) {
  const { tone, title, detail } = explain(waiting);
  return html`<span class="pill ${tone}" title=${detail}>${title}</span>`;
}

/** What a queue or group is doing, in a word or two. */
export function Activity({ progress }) {
  if (progress.waiting) {
    return html`<${Reason} waiting=${progress.waiting} />`;
  }
  const [tone, word] = progress.active ? ["processing", "Running"] : ["idle", "Finished"];
  return html`<span class="pill ${tone}">${word}</span>`;
}

export const Figures = ({ progress }) => html`
  <div class="figures">
    <span>
      <b>${percent(finished(progress), progress.total)}</b> · ${number(finished(progress))} of ${count(progress.total, "task")}
      ${progress.failed > 0 && html`${" · "}<span class="failures">${number(progress.failed)} failed</span>`}
      ${progress.cancelled > 0 && ` · ${number(progress.cancelled)} cancelled`}
    </span>
    ${
      progress.etaSeconds > 0 &&
      html`
      <span>${rate(progress.tasksPerSecond)} · <b>${span(progress.etaSeconds)} left</b></span>`
    }
  </div>`;
