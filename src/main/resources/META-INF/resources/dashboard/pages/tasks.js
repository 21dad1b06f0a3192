import { get } from "../core/api.js";
import { duration, moment, number } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { go, link } from "../core/router.js";
import { openCancel, openDeleteGroup, openRetry } from "../dialogs/confirm.js";
import { openDownload } from "../dialogs/download.js";
import { LoadError } from "../parts/notice.js";
import { Pager, usePages } from "../parts/pager.js";
import { Status, STATUSES } from "../parts/progress.js";
import { QueueButtons } from "../parts/queue-row.js";
import { queueChoices, Select } from "../parts/select.js";
import { Summary } from "../parts/summary.js";

const PAGE_SIZE = 50;

const ORDERS = [
  ["", "Oldest first"],
  ["newest", "Newest first"],
];

/** Counts of every task in the scope, which is what the actions touch, and its progress if it has any to show. */
function useScope({ queue, group }, now) {
  const query = { queue, group, tasks: 0 };
  const { data } = useLoad(query, async (signal) => group && get("queue/status", query, signal));
  if (group) {
    return { counts: data, progress: data };
  }
  const chosen = now.queues.find(({ name }) => name === queue);
  return chosen
    ? { chosen, counts: chosen.counts, progress: chosen.progress ?? chosen.counts }
    : { counts: !queue && now.counts };
}

function Actions({ scope, status, counts }) {
  const matching = counts[status ?? "total"];
  const retry = (ended) =>
    counts[ended] > 0 &&
    html`
    <button onClick=${() => openRetry(scope, ended, counts[ended])}>Retry ${ended}</button>`;
  return html`
    ${
      (scope.queue || scope.group) &&
      html`
      ${retry("failed")} ${retry("cancelled")}
      ${counts.active > 0 && html`<button onClick=${() => openCancel(scope, counts)}>Cancel tasks</button>`}`
    }
    ${matching > 0 && html`<button onClick=${() => openDownload({ ...scope, status }, matching)}>Download</button>`}
    ${
      scope.group &&
      counts.total > 0 &&
      counts.active === 0 &&
      html`
      <button onClick=${() => openDeleteGroup(scope, counts.total)}>Delete group</button>`
    }`;
}

function Filters({ params, now }) {
  const filter = (name) => (value) => go("tasks", { ...params, [name]: value });
  function find(event) {
    event.preventDefault();
    go("task", { id: new FormData(event.target).get("task") });
  }
  return html`
    <div class="filters">
      <${Select} label="Status" value=${params.status} choices=${[["", "All"], ...Object.entries(STATUSES)]} onChoose=${filter("status")} />
      <${Select} label="Queue" value=${params.queue} choices=${[["", "All"], ...queueChoices(now)]} onChoose=${filter("queue")} />
      <label>
        Group
        <input key=${params.group} defaultValue=${params.group} placeholder="All" onChange=${(event) => filter("group")(event.target.value)} />
      </label>
      <${Select} label="Order" value=${params.order} choices=${ORDERS} onChoose=${filter("order")} />
      <form role="search" onSubmit=${find}>
        <label>Open by id<input name="task" required placeholder="Task id" enterkeyhint="go" /></label>
      </form>
    </div>`;
}

const Row = ({ task }) => html`
  <tr>
    <td class="fill">
      <a class="name" href=${link("task", { id: task.id })}>${task.title}</a>
      ${task.status === "failed" && html`<div class="failures small clipped">${task.error}</div>`}
    </td>
    <td><${Status} status=${task.status} /></td>
    <td class="wide muted">${task.type}</td>
    <td class="wide muted"><div class="clipped short">${task.group ?? "–"}</div></td>
    <td class="wide muted">${moment(task.addedAt)}</td>
    <td class="amount wide">${task.attempts ? number(task.usage.inputTokens + task.usage.outputTokens) : "–"}</td>
    <td class="amount">${task.duration === null ? "–" : duration(task.duration)}</td>
  </tr>`;

const Table = ({ tasks }) => html`
  <table>
    <thead>
      <tr>
        <th>Task</th><th>Status</th><th class="wide">Type</th><th class="wide">Group</th><th class="wide">Added</th>
        <th class="amount wide">Tokens</th><th class="amount">Took</th>
      </tr>
    </thead>
    <tbody>${tasks.map((task) => html`<${Row} key=${task.id} task=${task} />`)}</tbody>
  </table>`;

export function TasksPage({ params, now }) {
  const { queue, group, status, order } = params;
  const scope = { queue, group };
  const pages = usePages(params);
  const query = { ...scope, status, order, after: pages.after, limit: PAGE_SIZE, bodies: false };
  const { data, error } = useLoad(query, (signal) => get("tasks", query, signal));
  const { counts, progress, chosen } = useScope(scope, now);
  return html`
    <div class="heading">
      <div>
        ${(group ?? queue) && html`<span class="eyebrow">${group ? "Group" : "Queue"}</span>`}
        <h1>${group ?? queue ?? "Tasks"}</h1>
      </div>
      <div class="line wrapped">
        ${chosen && html`<${QueueButtons} queue=${chosen} />`}
        ${counts && html`<${Actions} scope=${scope} status=${status} counts=${counts} />`}
      </div>
    </div>
    ${progress?.total > 0 && html`<${Summary} progress=${progress} scope=${scope} />`}
    <${LoadError} error=${error} />
    <section class="card">
      <${Filters} params=${params} now=${now} />
      ${
        data?.items.length > 0
          ? html`<${Table} tasks=${data.items} />`
          : !error && html`<p class="empty">${data ? "No task matches." : "Loading…"}</p>`
      }
      <${Pager} pages=${pages} next=${data?.next} />
    </section>`;
}
