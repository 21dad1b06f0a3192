import { get } from "../core/api.js";
import { compact, costOf, count, moment, number, percent, rate, span, tokensOf } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { explain } from "../core/reasons.js";
import { isOperator } from "../core/roles.js";
import { link } from "../core/router.js";
import { BudgetMeter } from "./budget.js";
import { Bar, done, Legend, outcomeOf, secondsLeft } from "./progress.js";

export const Tile = ({ label, value, tone, children }) => html`
  <div class="tile">
    <dt>${label}</dt>
    <dd class="value ${tone ?? ""}">${value}</dd>
    <dd class="muted">${children}</dd>
  </div>`;

function TimeLeft({ progress, noun }) {
  const { active, tasksPerSecond, waiting } = progress;
  const seconds = secondsLeft(progress);
  if (!active) {
    const [tone, words] = outcomeOf(progress);
    return html`<${Tile} label="Outcome" value=${words} tone=${tone}>Nothing is queued<//>`;
  }
  if (!Number.isFinite(seconds)) {
    const held = waiting && explain(waiting).tone !== "calm";
    const why = waiting?.reason === "provider_batch" ? "The provider may take up to a day" : "Too early to tell";
    return html`<${Tile} label="Time left" value="Unknown">${held ? "Work is held back" : why}<//>`;
  }
  return html`
    <${Tile} label="Time left" value=${span(seconds)}>
      ${rate(tasksPerSecond, noun)} · ends about ${moment(Date.now() + seconds * 1000, "short")}
    <//>`;
}

function Wait({ progress: { active, waiting }, noun }) {
  if (!waiting) {
    return html`<${Tile} label="Held back by" value="Nothing" tone="words">${active > 0 && `Each ${noun} starts in its turn`}<//>`;
  }
  const { tone, title, detail, advice } = explain(waiting);
  return html`
    <${Tile} label="Held back by" value=${title} tone="words ${tone}">${detail}${tone !== "calm" && `. ${advice}`}<//>`;
}

/** Says so where a cost leaves requests out, and leads to the cure. */
export function Unpriced({ usage, active }) {
  const words = `${count(usage.requestsWithoutCost, "request")} ${active ? "in flight or " : ""}of unknown cost`;
  return (
    usage.requestsWithoutCost > 0 &&
    html`<div>${isOperator() ? html`<a href=${link("prices")}>${words}</a>` : words}</div>`
  );
}

/** From the ledger, since a queue's `tokensUsed` also counts lost requests at all that they reserved. */
function Cost({ scope, active }) {
  const usage = useLoad(scope, (signal) => get("usage", scope, signal)).data?.items[0];
  return html`
    <${Tile} label="Spent, all time" value=${usage ? costOf(usage) : "–"}>
      ${usage && html`${compact(tokensOf(usage))} tokens in ${count(usage.requests, "request")}<${Unpriced} usage=${usage} active=${active} />`}
    <//>`;
}

/** How far the work is, when it will end, why it waits and what it has cost. */
export const Summary = ({ progress, scope = {}, budget, noun = "task", linkTo }) => html`
  <section class="card summary" aria-label="Progress">
    <dl class="tiles">
      <${Tile} label=${progress.active ? "Progress" : "Completed"} value=${percent(done(progress), progress.total)}>
        ${number(done(progress))} of ${count(progress.total, noun)}
      <//>
      <${TimeLeft} progress=${progress} noun=${noun} />
      <${Wait} progress=${progress} noun=${noun} />
      <${Cost} scope=${scope} active=${progress.active > 0} />
    </dl>
    <${Bar} counts=${progress} label="All ${noun}s" />
    <${Legend} counts=${progress} linkTo=${linkTo ?? ((status) => link("tasks", { ...scope, status }))} />
    ${budget && html`<${BudgetMeter} budget=${budget} />`}
  </section>`;
