// Changes that touch many tasks or cannot be undone. Each asks first and says how many.
import { get, post, put, remove, segment } from "../core/api.js";
import { count } from "../core/format.js";
import { jobOf } from "../core/jobs.js";
import { html, useState } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { go } from "../core/router.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Check } from "../parts/fields.js";
import { act } from "../parts/toasts.js";

function Where({ scope: { queue, group } }) {
  const inGroup = group && html`${jobOf(group) ? "job" : "group"} <b>${jobOf(group) ?? group}</b>`;
  return group || queue
    ? html`${inGroup}${group && queue && " of "}${queue && html`queue <b>${queue}</b>`}`
    : "every queue";
}

function Cancel({ scope, counts, noun }) {
  const [running, setRunning] = useState(counts.queued === 0);
  const tasks = counts.queued + (running ? counts.processing : 0);
  async function submit() {
    const { cancelled } = await post("queue/cancel", { ...scope, running, tasks: 0 });
    return `Cancelled ${count(cancelled, noun)}.`;
  }
  return html`
    <${Dialog} title="Cancel ${count(tasks, noun)}?" verb="Cancel ${noun}s" danger ready=${tasks > 0} submit=${submit}>
      <p>This cancels what is waiting in <${Where} scope=${scope} />. Results are kept, and cancelled ${noun}s can be run again.</p>
      <${Check} label="Also abort what is running (${count(counts.processing, noun)})" checked=${running}
        onChange=${(event) => setRunning(event.target.checked)} />
    <//>`;
}

function Retry({ scope, status, tasks, noun }) {
  async function submit() {
    const everywhere = !scope.queue && !scope.group;
    const { retried } = await post("queue/retry", { ...scope, status, all: everywhere || null });
    return `Queued ${count(retried, noun)} again.`;
  }
  return html`
    <${Dialog} title="Retry ${count(tasks, `${status} ${noun}`)}?" verb="Retry ${noun}s" submit=${submit}>
      <p>Every ${status} ${noun} in <${Where} scope=${scope} /> is queued again. Steps that it finished are not paid for twice.</p>
    <//>`;
}

/** With an `obstacle` it says why not. `erase` does it, and the page then goes to `leaveFor`. */
function Delete({ what, obstacle, erase, leaveFor, children }) {
  async function submit() {
    await erase();
    if (leaveFor) {
      go(leaveFor);
    }
    return `Deleted ${what}.`;
  }
  return obstacle
    ? html`<${Dialog} title="This cannot be deleted yet"><p>${obstacle}</p><//>`
    : html`
      <${Dialog} title="Delete ${what}?" verb="Delete for good" danger submit=${submit}>
        <p>This erases ${children}. It cannot be undone.</p>
      <//>`;
}

export const openDelete = (props) => openDialog(Delete, props);

/** The count is read again up to the last moment, since the group may grow while the question stands. */
function DeleteGroup({ group, counts: atFirst }) {
  const read = (signal) => get("queue/status", { group, tasks: 0 }, signal);
  const { data: counts = atFirst } = useLoad(group, read);
  async function erase() {
    const { total } = await read();
    if (total !== counts.total) {
      throw new Error(`The group has ${count(total, "task")} by now. Nothing was deleted.`);
    }
    await remove("tasks", { group });
  }
  const obstacle =
    counts.active > 0 &&
    `The group has ${count(counts.active, "unfinished task")}. Cancel them, or wait for their end.`;
  return html`
    <${Delete} what=${count(counts.total, "task")} obstacle=${obstacle} erase=${erase} leaveFor="groups">
      the group <b>${group}</b> in every queue, with every input and result
    <//>`;
}

export const openDeleteTask = ({ id, title }, active) =>
  openDelete({
    what: "1 task",
    obstacle: active && "The task is unfinished. Cancel it, or wait for its end.",
    erase: () => remove(`tasks/${segment(id)}`),
    leaveFor: "tasks",
    children: html`<b>${title}</b>, with its input and result`,
  });
export const openDeleteGroup = (group, counts) => openDialog(DeleteGroup, { group, counts });
export const openCancel = (scope, counts, noun = "task") => openDialog(Cancel, { scope, counts, noun });
export const openRetry = (scope, status, tasks, noun = "task") => openDialog(Retry, { scope, status, tasks, noun });

export function togglePause({ name, paused, counts }) {
  const verb = paused ? "Resume" : "Pause";
  async function submit() {
    await put(`queues/${segment(name)}`, { paused: !paused });
    return `${verb}d ${name}.`;
  }
  const effect = paused ? "may start." : "will be held back. Those that are running finish.";
  const children = html`<p>${count(counts.queued, "queued task")} ${effect}</p>`;
  return counts.queued === 0 ? act(submit) : openDialog(Dialog, { title: `${verb} ${name}?`, verb, submit, children });
}
