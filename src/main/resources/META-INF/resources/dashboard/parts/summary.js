import { get } from "../core/api.js";
import { compact, count, moment, number, percent, rate, span } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { explain } from "../core/reasons.js";
import { Bar, finished, Legend } from "./progress.js";

export const Tile = ({ label, value, tone, children }) => html`
  <div class="tile">
    <dt>${label}</dt>
    <dd class="value ${tone ?? ""}">${value}</dd>
    <dd class="muted">${children}</dd>
  </div>`;

function TimeLeft({ progress: { active, etaSeconds, tasksPerSecond, waiting } }) {
  if (!active) {
    return html`<${Tile} label="Time left" value="Finished">Nothing is queued<//>`;
  }
  if (etaSeconds === null) {
    const held = waiting && explain(waiting).tone !== "calm";
    return html`<${Tile} label="Time left" value="Unknown">${held ? "Work is held back" : "Too early to tell"}<//>`;
  }
  return html`
    <${Tile} label="Time left" value=${span(etaSeconds)}>
      ${rate(tasksPerSecond)} · ends about ${moment(Date.now() + etaSeconds * 1000, "short")}
    <//>`;
}

function Wait({ progress: { active, waiting } }) {
  if (!waiting) {
    return html`<${Tile} label="Held back by" value="Nothing" tone="words">${active > 0 && "Tasks start as they come"}<//>`;
  }
  const { tone, title, detail } = explain(waiting);
  return html`<${Tile} label="Held back by" value=${title} tone="words ${tone}">${detail}<//>`;
}

/** From the ledger, since a queue's `tokensUsed` also counts lost requests at all that they reserved. */
function Cost({ scope = {} }) {
  const usage = useLoad(scope, (signal) => get("usage", scope, signal)).data?.items[0];
  return html`
    <${Tile} label="Tokens used" value=${usage ? compact(usage.inputTokens + usage.outputTokens) : "–"}>
      ${usage && `In ${count(usage.requests, "request")}, all time`}
    <//>`;
}

/** How far the work is, when it will end, why it waits and what it has cost. */
export const Summary = ({ progress, scope }) => html`
  <section class="card summary" aria-label="Progress">
    <dl class="tiles">
      <${Tile} label="Progress" value=${percent(finished(progress), progress.total)}>
        ${number(finished(progress))} of ${count(progress.total, "task")}
      <//>
      <${TimeLeft} progress=${progress} />
      <${Wait} progress=${progress} />
      <${Cost} scope=${scope} />
    </dl>
    <${Bar} counts=${progress} label="All tasks" />
    <${Legend} counts=${progress} scope=${scope} />
  </section>`;
