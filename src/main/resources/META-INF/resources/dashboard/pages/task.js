import { get, post, segment } from "../core/api.js";
import { duration, moment, number, plainWords } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { explain } from "../core/reasons.js";
import { link } from "../core/router.js";
import { openDeleteTask } from "../dialogs/confirm.js";
import { Answer, Input, RawJson } from "../parts/bodies.js";
import { Note } from "../parts/note.js";
import { LoadError, Notice } from "../parts/notice.js";
import { Status } from "../parts/progress.js";
import { Timeline } from "../parts/timeline.js";
import { act } from "../parts/toasts.js";

const CUT_SHORT = { length: "It reached the output cap.", content_filter: "A content filter stopped it." };

const isActive = (task) => task.status === "queued" || task.status === "processing";

async function read(id, signal) {
  const path = `tasks/${segment(id)}`;
  const task = await get(path, {}, signal);
  return { task, requests: (await get(`${path}/requests`, {}, signal)).items };
}

const change = (task, verb, report) => act(async () => report(await post(`tasks/${segment(task.id)}/${verb}`)));

function Actions({ task }) {
  if (isActive(task)) {
    const report = ({ status }) => (status === "cancelled" ? "Cancelled the task." : "The task had already finished.");
    return html`<button onClick=${() => change(task, "cancel", report)}>Cancel task</button>`;
  }
  const retry = () => change(task, "retry", () => "Queued the task again.");
  return html`
    ${task.status !== "completed" && html`<button onClick=${retry}>Retry task</button>`}
    <button onClick=${() => openDeleteTask(task)}>Delete task</button>`;
}

function Trouble({ task }) {
  const wait = task.waiting && explain(task.waiting);
  const cut = CUT_SHORT[task.finishReason];
  const until = wait?.tone === "calm" && task.waiting.until && ` until ${moment(task.waiting.until)}`;
  return html`
    ${wait && html`<${Notice} tone=${wait.tone} title=${wait.title}>${wait.detail}${until}. ${wait.advice}<//>`}
    ${cut && html`<${Notice} tone="warn" title="Incomplete answer">${cut}<//>`}
    ${task.error && html`<${Notice} tone=${task.status === "failed" ? "bad" : "warn"} title=${plainWords(task.errorCode)}>${task.error}<//>`}`;
}

function Facts({ task }) {
  const { queue, group, usage, input } = task;
  const time = (value) => value && moment(value);
  const facts = [
    ["Type", task.type],
    ["Model", input.model ?? input.chatModel],
    ["Queue", html`<a href=${link("tasks", { queue })}>${queue}</a>`],
    ["Group", group && html`<a href=${link("tasks", { group })}>${group}</a>`],
    ["Priority", task.priority],
    ["Added", time(task.addedAt)],
    ["Not before", time(task.notBefore)],
    ["Deadline", time(task.deadline)],
    ["Finished", time(task.finishedAt)],
    ["Took", task.duration !== null && duration(task.duration)],
    ["Tokens in / out", task.attempts && `${number(usage.inputTokens)} / ${number(usage.outputTokens)}`],
    ["Callback", task.callback && [plainWords(task.callback.status), task.callback.error].filter(Boolean).join(": ")],
  ];
  return html`
    <dl class="card facts">
      ${facts.map(([name, value]) => (value ? html`<div><dt>${name}</dt><dd>${value}</dd></div>` : null))}
    </dl>`;
}

const Panel = ({ title, children }) => html`
  <section class="card" aria-label=${title}><header><h2>${title}</h2></header>${children}</section>`;

const Result = ({ task }) =>
  task.result === null
    ? html`<p class="empty">${isActive(task) ? "No result yet." : "No result."}</p>`
    : html`
      <div class="body">
        <${task.type === "digest" ? Note : Answer} type=${task.type} result=${task.result} />
        <${RawJson} value=${task.result} />
      </div>`;

export function TaskPage({ params: { id = "" }, now }) {
  const { data, error } = useLoad(id, (signal) => read(id, signal));
  if (!data) {
    return html`<${LoadError} error=${error} />`;
  }
  const { task, requests } = data;
  return html`
    <div class="heading">
      <div>
        <span class="eyebrow">Task</span> <code class="muted">${task.id}</code>
        <h1 dir="auto">${task.title}</h1>
      </div>
      <div class="line"><${Status} status=${task.status} /><${Actions} task=${task} /></div>
    </div>
    <${LoadError} error=${error} />
    <${Trouble} task=${task} />
    <${Facts} task=${task} />
    <div class="columns">
      <${Panel} title="Input">
        <div class="body"><${Input} input=${task.input} /><${RawJson} value=${task.input} /></div>
      <//>
      <${Panel} title="Result"><${Result} task=${task} /><//>
    </div>
    <${Panel} title="Requests"><${Timeline} task=${task} requests=${requests} now=${now} /><//>`;
}
