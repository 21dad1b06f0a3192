import { put } from "../core/api.js";
import { html } from "../core/lib.js";
import { BUDGET_NAMES, budgetChange, BudgetFields, BudgetMeter } from "../parts/budget.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { labelled } from "../parts/notice.js";

function Budget({ name, path, budget }) {
  async function submit(fields) {
    await put(path, budgetChange(fields, budget));
    return `Saved the budget of ${name}.`;
  }
  return html`
    <${Dialog} title="Budget of ${name}" verb="Save" words=${labelled(BUDGET_NAMES)} submit=${submit}>
      <${BudgetFields} budget=${budget} />
      ${budget && html`<${BudgetMeter} budget=${budget} />`}
      <p class="muted">Work that does not fit waits, and goes on when the budget is raised or renews.</p>
    <//>`;
}

/** `path` is that of the job or group. */
export const openBudget = (name, path, budget) => openDialog(Budget, { name, path, budget });
