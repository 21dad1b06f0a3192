import { amountOf } from "../core/amounts.js";
import { put, segment } from "../core/api.js";
import { number } from "../core/format.js";
import { html } from "../core/lib.js";
import { BUDGET_NAMES, budgetChange, BudgetFields, BudgetMeter } from "../parts/budget.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Check, Field } from "../parts/fields.js";
import { labelled } from "../parts/notice.js";

const LIMITS = [
  ["concurrency", "Tasks at a time"],
  ["tokenBudget", "Token budget"],
  ["intervalCap", "Starts per window"],
  ["interval", "Window in ms"],
];

const FLAGS = [
  ["strict", "Use a sliding window"],
  ["carryoverIntervalCount", "Count running tasks against the next window"],
];

const WORDS = [
  [/^strict needs.*/, "A sliding window needs Starts per window and Window in ms."],
  ...labelled([...LIMITS, ...BUDGET_NAMES]),
];

function Limits({ queue }) {
  async function submit(fields) {
    const settings = Object.fromEntries([
      ...LIMITS.map(([name, label]) => [name, amountOf(label, fields[name], { whole: true })]),
      ...FLAGS.map(([name]) => [name, name in fields]),
    ]);
    // The server takes either alone, and it then limits nothing.
    if ((settings.intervalCap !== null) !== settings.interval > 0) {
      throw new Error("Starts per window and Window in ms limit only together. Fill in both, or neither.");
    }
    // Only what was edited, so that someone else's change to another field stands.
    const edited = Object.entries(settings).filter(([name, value]) => value !== queue[name]);
    await put(`queues/${segment(queue.name)}`, {
      ...Object.fromEntries(edited),
      ...budgetChange(fields, queue.budget),
    });
    return `Saved the limits of ${queue.name}.`;
  }
  return html`
    <${Dialog} title="Limits of ${queue.name}" verb="Save" words=${WORDS} submit=${submit}>
      <div class="pairs">
        ${LIMITS.map(
          ([name, label]) => html`
          <${Field} label=${label} name=${name} value=${queue[name] === null ? "" : number(queue[name])} placeholder="No limit" />`,
        )}
      </div>
      ${FLAGS.map(([name, label]) => html`<${Check} label=${label} name=${name} defaultChecked=${queue[name]} />`)}
      <${BudgetFields} budget=${queue.budget} />
      ${queue.budget && html`<${BudgetMeter} budget=${queue.budget} />`}
      <p class="muted">
        ${number(queue.tokensUsed)} tokens are used, and requests in flight have reserved ${number(queue.tokensReserved)}.
        Whatever its limits, a queue keeps to the provider's quota.
      </p>
    <//>`;
}

export const openLimits = (queue) => openDialog(Limits, { queue });
