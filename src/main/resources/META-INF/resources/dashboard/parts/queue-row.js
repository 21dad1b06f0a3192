import { compact, count, duration, number } from "../core/format.js";
import { html } from "../core/lib.js";
import { link } from "../core/router.js";
import { togglePause } from "../dialogs/confirm.js";
import { openLimits } from "../dialogs/limits.js";
import { budgetWords } from "./budget.js";
import { Activity, Bar, Figures } from "./progress.js";

function limitsOf(queue) {
  const limits = [
    queue.concurrency && `${number(queue.concurrency)} at a time`,
    queue.intervalCap && queue.interval && `${count(queue.intervalCap, "start")} per ${duration(queue.interval)}`,
    queue.budget && budgetWords(queue.budget),
    queue.tokenBudget !== null && `${compact(queue.tokensUsed)} of its ${compact(queue.tokenBudget)} token budget`,
    queue.tokenBudget !== null && queue.tokensReserved > 0 && `${compact(queue.tokensReserved)} reserved`,
  ];
  return limits.filter(Boolean).join(" · ") || "No limits of its own";
}

export const QueueButtons = ({ queue }) => html`
  <button onClick=${() => togglePause(queue)}>${queue.paused ? "Resume" : "Pause"}</button>
  <button onClick=${() => openLimits(queue)}>Limits</button>`;

export function QueueRow({ queue }) {
  const { name, paused, progress } = queue;
  return html`
    <li class="row" aria-label="Queue ${name}">
      <div class="line wrapped">
        <a class="name" href=${link("tasks", { queue: name })}>${name}</a>
        ${
          progress
            ? html`<${Activity} progress=${progress} />`
            : html`<span class="pill ${paused ? "warn" : "idle"}">${paused ? "Paused" : "Idle"}</span>`
        }
        <span class="line push last"><${QueueButtons} queue=${queue} /></span>
      </div>
      ${progress && html`<${Bar} counts=${progress} label=${name} /><${Figures} progress=${progress} />`}
      <div class="figures">${limitsOf(queue)}</div>
    </li>`;
}
