// Changes that touch many tasks or cannot be undone. Each asks first and says how many.
import { post, putQueue, remove, segment } from "../core/api.js";
import { count } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { go } from "../core/router.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { act } from "../parts/toasts.js";

const Where = ({ scope: { queue, group } }) => html`
  ${group && html`group <b>${group}</b>`}${group && queue && " of "}${queue && html`queue <b>${queue}</b>`}`;

function Cancel({ scope, counts }) {
  const [running, setRunning] = useState(counts.queued === 0);
  const tasks = counts.queued + (running ? counts.processing : 0);
  async function submit() {
    const { cancelled } = await post("queue/cancel", { ...scope, running, tasks: 0 });
    return `Cancelled ${count(cancelled, "task")}.`;
  }
  return html`
    <${Dialog} title="Cancel ${count(tasks, "task")}?" verb="Cancel tasks" danger ready=${tasks > 0} submit=${submit}>
      <p>This cancels what is waiting in <${Where} scope=${scope} />. Results are kept, and cancelled tasks can be retried.</p>
      <label class="check">
        <input type="checkbox" checked=${running} onChange=${(event) => setRunning(event.target.checked)} />
        Also abort what is running (${count(counts.processing, "task")})
      </label>
    <//>`;
}

function Retry({ scope, status, tasks }) {
  const submit = async () =>
    `Queued ${count((await post("queue/retry", { ...scope, status })).retried, "task")} again.`;
  return html`
    <${Dialog} title="Retry ${count(tasks, `${status} task`)}?" verb="Retry tasks" submit=${submit}>
      <p>Every ${status} task in <${Where} scope=${scope} /> is queued again. Steps that it finished are not paid for twice.</p>
    <//>`;
}

function Delete({ path, scope, tasks, children }) {
  async function submit() {
    await remove(path, scope);
    go(scope ? "groups" : "tasks");
    return `Deleted ${count(tasks, "task")}.`;
  }
  return html`
    <${Dialog} title="Delete ${count(tasks, "task")}?" verb="Delete for good" danger submit=${submit}>
      <p>This erases ${children}, with every input and result. It cannot be undone.</p>
    <//>`;
}

export const openDeleteTask = ({ id, title }) =>
  openDialog(Delete, { path: `tasks/${segment(id)}`, tasks: 1, children: html`<b>${title}</b>` });
export const openDeleteGroup = (scope, tasks) =>
  openDialog(Delete, { path: "tasks", scope, tasks, children: html`<${Where} scope=${scope} />` });
export const openCancel = (scope, counts) => openDialog(Cancel, { scope, counts });
export const openRetry = (scope, status, tasks) => openDialog(Retry, { scope, status, tasks });

export function togglePause({ name, paused, counts }) {
  const verb = paused ? "Resume" : "Pause";
  async function submit() {
    await putQueue(name, { paused: !paused });
    return `${verb}d ${name}.`;
  }
  const effect = paused ? "may start." : "will be held back. Those that are running finish.";
  const children = html`<p>${count(counts.queued, "queued task")} ${effect}</p>`;
  return counts.queued === 0 ? act(submit) : openDialog(Dialog, { title: `${verb} ${name}?`, verb, submit, children });
}
