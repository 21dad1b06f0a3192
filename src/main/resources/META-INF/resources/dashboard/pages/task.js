import { get, post, segment } from "../core/api.js";
import { costOf, duration, moment, number, plainWords } from "../core/format.js";
import { groupLink, jobOf } from "../core/jobs.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { CUT_SHORT, explain, explainFailure } from "../core/reasons.js";
import { mayWrite } from "../core/roles.js";
import { link } from "../core/router.js";
import { openDeleteTask } from "../dialogs/confirm.js";
import { Answer, Input, RawJson } from "../parts/bodies.js";
import { Heading, Panel } from "../parts/heading.js";
import { Note } from "../parts/note.js";
import { LoadError, Notice } from "../parts/notice.js";
import { Status } from "../parts/progress.js";
import { Timeline } from "../parts/timeline.js";
import { act } from "../parts/toasts.js";

const isActive = (task) => task.status === "queued" || task.status === "processing";

const pathOf = (id) => `tasks/${segment(id)}`;

async function read(id, signal) {
  const task = await get(pathOf(id), { bodies: false }, signal);
  return { task, requests: (await get(`${pathOf(id)}/requests`, {}, signal)).items };
}

/** Bodies may have many megabytes, so they are read again only when the task has ended or begun anew. */
const useBodies = ({ id, addedAt, finishedAt }) =>
  useLoad([id, addedAt, finishedAt], (signal) => get(pathOf(id), {}, signal), { everyMs: ONCE, keep: true });

const change = (task, verb, report) => act(async () => report(await post(`${pathOf(task.id)}/${verb}`)));

function Actions({ task }) {
  const report = ({ status }) => (status === "cancelled" ? "Cancelled the task." : "The task had already finished.");
  const retry = () => change(task, "retry", () => "Queued the task again.");
  return html`
    ${isActive(task) && html`<button onClick=${() => change(task, "cancel", report)}>Cancel task</button>`}
    ${!isActive(task) && task.status !== "completed" && html`<button onClick=${retry}>Retry task</button>`}
    <button onClick=${() => openDeleteTask(task, isActive(task))}>Delete task</button>`;
}

function Trouble({ task }) {
  const wait = task.waiting && explain(task.waiting);
  const cut = CUT_SHORT[task.finishReason];
  const until = wait?.tone === "calm" && task.waiting.until && ` until ${moment(task.waiting.until)}`;
  return html`
    ${wait && html`<${Notice} tone=${wait.tone} title=${wait.title}>${wait.detail}${until}. ${wait.advice}<//>`}
    ${cut && html`<${Notice} tone="warn" title="Incomplete answer">${cut.words}<//>`}
    ${task.error && html`<${Notice} tone=${task.status === "failed" ? "bad" : "warn"} title=${explainFailure(task.errorCode).title}>${task.error}<//>`}`;
}

function Facts({ task, input }) {
  const { queue, group, usage } = task;
  const time = (value) => value && moment(value);
  const facts = [
    ["Type", task.type],
    ["Model", input?.model ?? input?.chatModel],
    ["Answered by", task.provider],
    ["Tier", task.tier !== "standard" && task.tier],
    ["Queue", html`<a href=${link("tasks", { queue })}>${queue}</a>`],
    [jobOf(group) ? "Job" : "Group", group && html`<a href=${groupLink(group)}>${jobOf(group) ?? group}</a>`],
    ["Priority", task.priority],
    ["Added", time(task.addedAt)],
    ["Not before", time(task.notBefore)],
    ["Deadline", time(task.deadline)],
    ["Finished", time(task.finishedAt)],
    ["Took", task.duration !== null && duration(task.duration)],
    ["Tokens in / out", task.attempts && `${number(usage.inputTokens)} / ${number(usage.outputTokens)}`],
    ["Cost", task.attempts && task.status !== "processing" && costOf(usage)],
    ["Callback", task.callback && [plainWords(task.callback.status), task.callback.error].filter(Boolean).join(": ")],
  ];
  return html`
    <dl class="card facts">
      ${facts.map(([name, value]) => (value ? html`<div><dt>${name}</dt><dd>${value}</dd></div>` : null))}
    </dl>`;
}

const Result = ({ task, loading }) =>
  task.result === null
    ? html`<p class="empty">${loading ? "Loading…" : isActive(task) ? "No result yet." : "No result."}</p>`
    : html`
      <div class="body">
        ${task.type === "digest" ? html`<${Note} result=${task.result} />` : html`<${Answer} task=${task} />`}
        <${RawJson} value=${task.result} />
      </div>`;

function Task({ task, requests, now }) {
  const { data: whole, error, stale } = useBodies(task);
  return html`
    <${Heading} kind=${html`Task <code>${task.id}</code>`} title=${task.title}>
      <${Status} status=${task.status} finishReason=${task.finishReason} />
      ${mayWrite() && html`<${Actions} task=${task} />`}
    <//>
    <${LoadError} error=${error} />
    <${Trouble} task=${task} />
    <${Facts} task=${task} input=${whole?.input} />
    ${
      whole &&
      html`
      <div class="columns">
        <${Panel} title="Input"><div class="body"><${Input} task=${whole} /><${RawJson} value=${whole.input} /></div><//>
        <${Panel} title="Result"><${Result} task=${whole} loading=${stale} /><//>
      </div>`
    }
    <${Panel} title="Requests"><${Timeline} task=${task} requests=${requests} now=${now} /><//>`;
}

export function TaskPage({ params: { id = "" }, now }) {
  const { data, error } = useLoad(id, (signal) => read(id, signal));
  return html`<${LoadError} error=${error} />${data && html`<${Task} ...${data} now=${now} />`}`;
}
