import { count, number, percent, rate, span } from "../core/format.js";
import { html } from "../core/lib.js";
import { CUT_SHORT, explain, isSlowed } from "../core/reasons.js";

export const STATUSES = {
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
  processing: "Running",
  queued: "Queued",
};

const finished = (counts) => counts.completed + counts.failed + counts.cancelled;

/** While work goes on, the share that is over. At its end, the share that succeeded: 100% never hides a failure. */
export const done = (counts) => (counts.active ? finished(counts) : counts.completed);

/** The server names no time while a budget is the reason, which comes and goes each second if it only slows the work. */
export const secondsLeft = ({ etaSeconds, waiting, active, processing, tasksPerSecond }) =>
  isSlowed(waiting) && processing > 0 && tasksPerSecond > 0 ? Math.ceil(active / tasksPerSecond) : etaSeconds;

/** How work has ended, as a tone and a word or two. */
export function outcomeOf({ total, completed, failed, cancelled }) {
  if (failed > 0) return ["bad", failed === total ? "All failed" : `${number(failed)} failed`];
  if (cancelled > 0) return ["idle", completed ? "Stopped" : "Cancelled"];
  if (completed === 0) return ["idle", "Not run"];
  return ["idle", completed < total ? "Partly run" : "Finished"];
}

/** For a tab's title. */
export const standingOf = (counts) =>
  counts?.total > 0 && (counts.active ? percent(finished(counts), counts.total) : outcomeOf(counts)[1]);

export function Status({ status, finishReason }) {
  const cut = CUT_SHORT[finishReason];
  return html`<span class="pill ${cut ? "warn" : status}">${cut?.title ?? STATUSES[status] ?? "Not run"}</span>`;
}

export const Bar = ({ counts, label }) => html`
  <div class="bar" role="progressbar" aria-label=${label} aria-valuemax=${counts.total} aria-valuenow=${finished(counts)}>
    ${Object.keys(STATUSES).map(
      (status) =>
        counts[status] > 0 &&
        html`
      <span class=${status} style=${{ flexGrow: counts[status] }} />`,
    )}
    ${counts.pending > 0 && html`<span class="queued" style=${{ flexGrow: counts.pending }} />`}
  </div>`;

/** The count of each status, which leads to those tasks. */
export const Legend = ({ counts, linkTo }) => html`
  <div class="legend">
    ${Object.entries(STATUSES).map(
      ([status, name]) =>
        counts[status] > 0 &&
        html`
      <a class="dot ${status}" href=${linkTo(status)}>
        <b>${number(counts[status])}</b> ${name.toLowerCase()}
      </a>`,
    )}
    ${counts.pending > 0 && html`<a class="dot queued" href=${linkTo("pending")}><b>${number(counts.pending)}</b> not run</a>`}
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
  // Counts alone do not tell whether the work is moving.
  const going = "waiting" in progress ? "Running" : "Unfinished";
  const [tone, word] = progress.active ? ["processing", going] : outcomeOf(progress);
  return html`<span class="pill ${tone}">${word}</span>`;
}

export const Figures = ({ progress, noun = "task" }) => html`
  <div class="figures">
    <span>
      <b>${percent(done(progress), progress.total)}</b> · ${number(done(progress))} of ${count(progress.total, noun)}
      ${progress.failed > 0 && html`${" · "}<span class="failures">${number(progress.failed)} failed</span>`}
      ${progress.cancelled > 0 && ` · ${number(progress.cancelled)} cancelled`}
      ${progress.incomplete > 0 && ` · ${number(progress.incomplete)} cut short`}
    </span>
    ${
      secondsLeft(progress) > 0 &&
      html`
      <span>${rate(progress.tasksPerSecond, noun)} · <b>${span(secondsLeft(progress))} left</b></span>`
    }
  </div>`;
