// What the rest of a job would cost, and the choices that go with running it.
import { post, put } from "../core/api.js";
import { compact, costOf, count, dollars, number, span } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html, useState } from "../core/lib.js";
import { ONCE, reload, useLoad } from "../core/load.js";
import { NoPrice } from "../dialogs/price.js";
import { BUDGET_NAMES, budgetChange, BudgetFields } from "../parts/budget.js";
import { labelled, Refusal } from "../parts/notice.js";
import { Tile } from "../parts/summary.js";
import { capOf } from "./answer-length.js";
import { STEP_WORDS } from "./steps.js";

const TIERS = [
  ["standard", "Standard", "Now, at the ordinary price."],
  ["flex", "Flex", "Slower, and for some models half the price."],
  ["batch", "Batch", "Within a day. Often half the price."],
];

const WORDS = [...STEP_WORDS, ...labelled([...BUDGET_NAMES, ["tier", "Tier"]])];

function Time({ estimate: { seconds }, tier }) {
  if (tier === "batch") {
    return html`<${Tile} label="Likely time" value="Up to a day">For each step. The provider decides.<//>`;
  }
  return seconds === null
    ? html`<${Tile} label="Likely time" value="Unknown">Sluice has yet to learn this model's pace<//>`
    : html`<${Tile} label="Likely time" value=${span(Math.max(1, seconds))}>At the pace that the provider has allowed so far<//>`;
}

function Estimate({ estimate, tier }) {
  const { rows, rowsToAsk, requests, inputTokens, outputTokens, cost, trialRows } = estimate;
  const basis = trialRows > 0 ? `Going by ${count(trialRows, "answered row")}` : "A guess until some rows are tried";
  return html`
    <dl class="tiles">
      <${Tile} label="Rows to run" value=${number(rows)}>
        ${count(requests, "request")}, about ${compact(inputTokens + outputTokens)} tokens
        ${rowsToAsk < rows && `. Nothing is asked for ${count(rows - rowsToAsk, "row")}`}
      <//>
      <${Tile} label="Likely cost" value=${dollars(cost.likely)}>
        ${cost.likely !== null && `${basis}${cost.highest === null ? "" : `. At most ${dollars(cost.highest)}, if every answer were as long as it may be`}`}
      <//>
      <${Time} estimate=${estimate} tier=${tier} />
    </dl>`;
}

function Tiers({ tier, now, onChoose }) {
  const noBatch = now.providers.length > 0 && !now.providers.some((provider) => provider.batch);
  return html`
    <div class="tiers" role="radiogroup" aria-label="Tier">
      ${TIERS.map(([value, name, words]) => {
        const lacking = value === "batch" && noBatch;
        return html`
          <label>
            <input type="radio" name="tier" checked=${tier === value} disabled=${lacking} onChange=${() => onChoose(value)} />
            <b>${name}</b><span>${lacking ? "No provider here offers it." : words}</span>
          </label>`;
      })}
    </div>`;
}

const Uncapped = ({ tier }) => html`
  <p class=${tier === "batch" ? "caution" : "muted"}>
    The prompt has no <b>Longest answer</b>, so under a budget each row sets aside the most that it could cost.
    ${tier === "batch" ? " Few rows then fit in each batch, and each batch may take a day." : " Few rows then run at once."}
  </p>`;

/** Enter in the budget's field must not start to spend it. */
const spareEnter = (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault();

export function RunForm({ job, now }) {
  const path = jobPath(job.name);
  const [{ busy, error, tier = job.tier }, setState] = useState({});
  const read = (signal) => post(`${path}/run`, { dryRun: true }, null, signal);
  const estimate = useLoad([job.steps, job.counts, job.tier], read, { everyMs: ONCE, keep: true });

  async function change(calls, chosen) {
    setState({ busy: true, tier: chosen });
    setState(
      await calls().then(
        () => ({ tier: chosen }),
        (failure) => ({ error: failure }),
      ),
    );
    reload();
  }

  function run(event) {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target));
    if (!busy) {
      change(async () => {
        await put(path, budgetChange(fields, job.budget));
        await post(`${path}/run`);
      });
    }
  }

  const left = job.counts.total - job.counts.completed;
  const refusal = error ?? estimate.error;
  // Without its key, the estimate would take over the element of "launch", and a budget that was typed would be lost.
  return html`
    <form class="body" onSubmit=${run} onKeyDown=${spareEnter} onInput=${() => error && setState({})}>
      ${
        estimate.data
          ? html`<div class=${estimate.stale && "stale"}><${Estimate} estimate=${estimate.data} tier=${job.tier} /></div>`
          : !estimate.error && html`<p class="muted">Working out the cost…</p>`
      }
      ${estimate.data?.unpricedModels.map((model) => html`<${NoPrice} key=${model} model=${model} />`)}
      <${Tiers} tier=${tier} now=${now} onChoose=${(chosen) => change(() => put(path, { tier: chosen }), chosen)} />
      <div key="launch" class="launch">
        <${BudgetFields} key=${job.budget?.usd} budget=${job.budget} />
        <button class="primary" aria-disabled=${busy}>${busy ? "One moment…" : `Run ${count(left, "row")}`}</button>
      </div>
      <p class="muted">Spent on this job so far: ${costOf(job.usage)}. At its budget, the job waits for you to raise it.</p>
      ${job.steps.some((step) => step.prompt && !capOf(step)) && html`<${Uncapped} tier=${tier} />`}
      ${refusal && html`<${Refusal} error=${refusal} words=${WORDS} />`}
    </form>`;
}
