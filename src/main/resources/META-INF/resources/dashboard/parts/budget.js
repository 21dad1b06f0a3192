// A budget in dollars, whoever has it: a queue, a job, a group or a tenant.
import { amountOf } from "../core/amounts.js";
import { dollars, exactDollars, moment } from "../core/format.js";
import { html } from "../core/lib.js";
import { Field, Select } from "./fields.js";

const LABEL = "Budget in dollars";

const PERIODS = [
  ["", "In all"],
  ["day", "Each day (UTC)"],
  ["month", "Each month (UTC)"],
];

export const BUDGET_NAMES = [["budget[.]usd|^budget", LABEL]];

export const budgetWords = ({ usd, per, spent, reserved }) =>
  `${dollars(spent)} spent${reserved > 0 ? ` and ${dollars(reserved)} reserved` : ""} of ${exactDollars(usd)}${per ? ` a ${per}` : ""}`;

export function BudgetMeter({ budget }) {
  const share = (amount) => ({ width: `${Math.min(100, (amount * 100) / budget.usd || 0)}%` });
  return html`
    <div class="budget">
      <div class="figures">
        <span><b>Budget:</b> ${budgetWords(budget)}</span>
        ${budget.renewsAt && html`<span>Renews ${moment(budget.renewsAt, "short")}</span>`}
      </div>
      <div class="bar" aria-hidden="true">
        <span class="warn" style=${share(budget.spent)} /><span class="warn reserved" style=${share(budget.reserved)} />
      </div>
    </div>`;
}

export const BudgetFields = ({ budget }) => html`
  <div class="pairs">
    <${Field} label=${LABEL} name="usd" value=${budget?.usd} placeholder="No limit" />
    <${Select} label="Counted" name="per" value=${budget?.per ?? ""} choices=${PERIODS} />
  </div>`;

/** What those fields change, to be spread into a call's body. */
export function budgetChange(fields, before) {
  const usd = amountOf(LABEL, fields.usd);
  const per = fields.per || null;
  const same = usd === null ? !before : usd === before?.usd && per === before.per;
  return same ? {} : { budget: usd === null ? null : { usd, per } };
}
