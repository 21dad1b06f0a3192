import { putQueue } from "../core/api.js";
import { number } from "../core/format.js";
import { html } from "../core/lib.js";
import { Dialog, openDialog } from "../parts/dialog.js";

const LIMITS = [
  ["concurrency", "Tasks at a time", 1],
  ["tokenBudget", "Token budget", 0],
  ["intervalCap", "Starts per window", 1],
  ["interval", "Window in ms", 0],
];

const FLAGS = [
  ["strict", "Use a sliding window"],
  ["carryoverIntervalCount", "Count running tasks against the next window"],
];

function Limits({ queue }) {
  async function submit(fields) {
    const settings = [
      ...LIMITS.map(([name]) => [name, fields[name] === "" ? null : Number(fields[name])]),
      ...FLAGS.map(([name]) => [name, name in fields]),
    ];
    // Only what was edited, so that someone else's change to another field stands.
    await putQueue(queue.name, Object.fromEntries(settings.filter(([name, value]) => value !== queue[name])));
    return `Saved the limits of ${queue.name}.`;
  }
  return html`
    <${Dialog} title="Limits of ${queue.name}" verb="Save" submit=${submit}>
      <div class="pairs">
        ${LIMITS.map(
          ([name, label, least]) => html`
          <label>
            ${label}
            <input type="number" name=${name} min=${least} defaultValue=${queue[name] ?? ""} placeholder="No limit" />
          </label>`,
        )}
      </div>
      ${FLAGS.map(
        ([name, label]) => html`
        <label class="check"><input type="checkbox" name=${name} defaultChecked=${queue[name]} />${label}</label>`,
      )}
      <p class="muted">
        ${number(queue.tokensUsed)} tokens are used, and requests in flight have reserved ${number(queue.tokensReserved)}.
        Whatever its limits, a queue keeps to the provider's quota.
      </p>
    <//>`;
}

export const openLimits = (queue) => openDialog(Limits, { queue });
