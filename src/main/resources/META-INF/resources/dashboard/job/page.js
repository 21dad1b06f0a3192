import { get, remove } from "../core/api.js";
import { count } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html, useEffect, useRef } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { explain, isSlowed } from "../core/reasons.js";
import { mayWrite } from "../core/roles.js";
import { link } from "../core/router.js";
import { openBudget } from "../dialogs/budget.js";
import { openCancel, openDelete } from "../dialogs/confirm.js";
import { openJobDownload } from "../dialogs/download.js";
import { NoPrice } from "../dialogs/price.js";
import { Failures } from "../parts/failures.js";
import { Heading, Panel } from "../parts/heading.js";
import { LoadError, Notice } from "../parts/notice.js";
import { Activity, Bar, Figures, standingOf } from "../parts/progress.js";
import { Summary } from "../parts/summary.js";
import { Troubles } from "../parts/troubles.js";
import { forgetDraft, useDraft } from "./draft.js";
import { Prompt } from "./prompt.js";
import { Answers, FirstRows } from "./rows.js";
import { RunForm } from "./run.js";

/** The job, with its rows' counts laid over its group's snapshot, which knows nothing of rows that have not run. */
async function read(name, signal) {
  const job = await get(jobPath(name), {}, signal);
  const snapshot = job.running ? await get("queue/status", { group: job.group, tasks: 0 }, signal) : {};
  return { ...job, progress: { ...snapshot, ...job.counts, active: job.counts.active || Number(job.running) } };
}

const openDeleteJob = (job) =>
  openDelete({
    what: job.name,
    obstacle: job.running && "The job is running. Stop it, or wait for its end.",
    erase: () => remove(jobPath(job.name)).then(() => forgetDraft(job)),
    leaveFor: "jobs",
    children: `the job's prompt and its ${count(job.counts.total, "row")}, with every answer`,
  });

/** Why a run stands still, with the way to go on where the page has one. */
function Waits({ job: { name, steps, budget, progress }, now }) {
  const models = [...new Set(steps.map((step) => step.model).filter(Boolean))];
  const { waiting } = progress;
  const { detail } = waiting ? explain(waiting) : {};
  const spent = waiting?.reason === "budget" && !isSlowed(waiting);
  // The budget may be the queue's or the tenant's, which raising the job's would not help.
  const raise =
    detail?.startsWith("job ") &&
    mayWrite() &&
    html`<button onClick=${() => openBudget(name, jobPath(name), budget)}>Raise the budget</button>`;
  return html`
    <${Troubles} now=${now} models=${models} />
    ${spent && html`<${Notice} tone="warn" title="The job waits at a budget." action=${raise}>${detail}<//>`}
    ${waiting?.reason === "no_price" && models.filter((model) => detail.includes(model)).map((model) => html`<${NoPrice} model=${model} />`)}`;
}

function Run({ job, now, changed }) {
  const { counts, running } = job;
  const say = (words, action) =>
    html`<div class="body"><div class="line wrapped"><p class="push">${words}</p>${action}</div></div>`;
  if (running) {
    const stop = () => openCancel({ group: job.group }, counts, "row");
    return say(
      "The job is running. You can close this page meanwhile.",
      mayWrite() && html`<button onClick=${stop}>Stop</button>`,
    );
  }
  if (changed) {
    return html`<p class="empty">Try or save the prompt to see what the whole table would cost.</p>`;
  }
  if (counts.completed === counts.total) {
    return say(
      "Every row has its answer.",
      html`<button class="primary" onClick=${() => openJobDownload(job)}>Download the table</button>`,
    );
  }
  return mayWrite() ? html`<${RunForm} job=${job} now=${now} />` : say("This key cannot start a run.");
}

function Job({ job, params, now }) {
  const { name, counts, progress, budget } = job;
  const drafting = useDraft(job);
  const answers = useRef();
  const scope = { group: job.group };
  const begun = job.running || counts.pending < counts.total;
  const linkTo = (status) => link("job", { name, status });
  const showAnswers = () => answers.current?.scrollIntoView({ behavior: "smooth" });
  useEffect(() => void (params.status && showAnswers()), [params.status]);
  return html`
    <${Heading} kind="Job" title=${name} standing=${begun && standingOf(progress)}>
      ${begun && html`<${Activity} progress=${progress} />`}
      ${mayWrite() && html`<button onClick=${() => openBudget(name, jobPath(name), budget)}>Budget</button>`}
      ${begun && html`<button onClick=${() => openJobDownload(job)}>Download</button>`}
      ${mayWrite() && html`<button onClick=${() => openDeleteJob(job)}>Delete job</button>`}
    <//>
    ${begun && html`<div class="stack slim"><${Bar} counts=${progress} label=${name} /><${Figures} progress=${progress} noun="row" /></div>`}
    <${FirstRows} job=${job} />
    ${counts.total > 0 && html`<${Prompt} job=${job} now=${now} ...${drafting} onTry=${showAnswers} />`}
    <div ref=${answers} class="anchor">
      ${
        begun
          ? html`<${Answers} job=${job} params=${params} />`
          : html`<${Panel} step="3" title="Answers"><p class="empty">Try some rows, and read their answers here.</p><//>`
      }
    </div>
    ${job.running && html`<${Waits} job=${job} now=${now} />`}
    ${
      counts.total > 0 &&
      html`
      <${Panel} step="4" title="Run">
        ${(job.running || counts.pending === 0) && html`<${Summary} progress=${progress} scope=${scope} budget=${budget} noun="row" linkTo=${linkTo} />`}
        <${Run} job=${job} now=${now} changed=${drafting.changed} />
      <//>`
    }
    <${Failures} scope=${scope} counts=${progress} noun="row" href=${linkTo("failed")} />`;
}

export function JobPage({ params, now }) {
  const { data, error } = useLoad(params.name, (signal) => read(params.name ?? "", signal), { everyMs: 1000 });
  return html`
    <${LoadError} error=${error} />
    ${data && html`<${Job} key=${data.group} job=${data} params=${params} now=${now} />`}`;
}
