import { get, segment } from "../core/api.js";
import { costOf, duration, moment, number, tokensOf } from "../core/format.js";
import { groupLink, jobOf } from "../core/jobs.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { CUT_SHORT } from "../core/reasons.js";
import { isOperator, mayWrite } from "../core/roles.js";
import { link } from "../core/router.js";
import { openBudget } from "../dialogs/budget.js";
import { openCancel, openDeleteGroup, openRetry } from "../dialogs/confirm.js";
import { openDownload } from "../dialogs/download.js";
import { BudgetMeter } from "../parts/budget.js";
import { Failures } from "../parts/failures.js";
import { Heading } from "../parts/heading.js";
import { LoadError, Notice } from "../parts/notice.js";
import { cursorOf, Pager } from "../parts/pager.js";
import { standingOf, Status } from "../parts/progress.js";
import { QueueButtons } from "../parts/queue-row.js";
import { Summary } from "../parts/summary.js";
import { Empty, Table } from "../parts/table.js";
import { TaskFilters } from "../parts/task-filters.js";

const PAGE_SIZE = 50;

const groupPath = (group) => `groups/${segment(group)}`;

async function readGroup({ queue, group }, signal) {
  const status = (scope) => get("queue/status", { ...scope, tasks: 0 }, signal);
  const [progress, whole, { budget }] = await Promise.all([
    status({ queue, group }),
    queue && status({ group }),
    get(groupPath(group), {}, signal).catch(() => ({})),
  ]);
  return { counts: progress, progress, whole: whole ?? progress, budget };
}

/** Counts of every task in the scope, which is what the actions touch, and its progress if it has any to show. */
function useScope(scope, now) {
  const { data } = useLoad(scope, async (signal) => scope.group && readGroup(scope, signal));
  if (scope.group) {
    return data ?? {};
  }
  const chosen = now.queues.find(({ name }) => name === scope.queue);
  return chosen
    ? { chosen, counts: chosen.counts, progress: chosen.progress ?? chosen.counts, budget: chosen.budget }
    : { counts: !scope.queue && now.counts };
}

function Changes({ scope: { queue, group }, counts, whole, budget }) {
  const scope = { queue, group };
  const button = (words, open) => html`<button key=${words} onClick=${open}>${words}</button>`;
  return [
    counts.cancelled > 0 && button("Retry cancelled", () => openRetry(scope, "cancelled", counts.cancelled)),
    counts.active > 0 && (queue || group) && button("Cancel tasks", () => openCancel(scope, counts)),
    ...(whole?.total > 0 && !jobOf(group)
      ? [
          button("Budget", () => openBudget(group, groupPath(group), budget)),
          button("Delete group", () => openDeleteGroup(group, whole)),
        ]
      : []),
  ];
}

const Title = ({ task }) => html`
  <a class="name" href=${link("task", { id: task.id })}>${task.title}</a>
  ${task.type === "job" && html`<div class="muted small">${task.id}</div>`}
  ${task.status === "failed" && html`<div class="failures small" dir="auto">${task.error}</div>`}
  ${CUT_SHORT[task.finishReason] && html`<div class="caution small">${CUT_SHORT[task.finishReason].words}</div>`}`;

const COLUMNS = [
  { name: "Task", kind: "fill", show: (task) => html`<${Title} task=${task} />` },
  { name: "Status", show: (task) => html`<${Status} status=${task.status} finishReason=${task.finishReason} />` },
  { name: "Type", kind: "wide muted", show: (task) => task.type },
  {
    name: "Group",
    kind: "wide muted",
    show: ({ group }) => html`<div class="clipped short">${jobOf(group) ?? group ?? "–"}</div>`,
  },
  { name: "Added", kind: "wide muted", show: (task) => moment(task.addedAt) },
  { name: "Tokens", kind: "amount wide", show: (task) => (task.attempts ? number(tokensOf(task.usage)) : "–") },
  {
    name: "Cost",
    kind: "amount",
    show: (task) => (task.attempts && task.status !== "processing" ? costOf(task.usage) : "–"),
  },
  { name: "Took", kind: "amount", show: (task) => (task.duration === null ? "–" : duration(task.duration)) },
];

export function TasksPage({ params, now }) {
  const { queue, group, status, finishReason, order } = params;
  const scope = { queue, group };
  const filter = { ...scope, status, finishReason };
  const query = { ...filter, order, after: cursorOf(params), limit: PAGE_SIZE, bodies: false };
  const load = useLoad(query, (signal) => get("tasks", query, signal));
  const { counts, progress, whole, budget, chosen } = useScope(scope, now);
  const matching = finishReason ? null : counts?.[status ?? "total"];
  return html`
    <${Heading} kind=${group ? "Group" : queue && "Queue"} title=${group ?? queue ?? "Tasks"} standing=${standingOf(progress)}>
      ${jobOf(group) && html`<a href=${groupLink(group)}>Open the job</a>`}
      ${chosen && isOperator() && html`<${QueueButtons} queue=${chosen} />`}
      ${load.data?.items.length > 0 && html`<button onClick=${() => openDownload(filter, matching)}>Download</button>`}
      ${counts && mayWrite() && html`<${Changes} scope=${scope} counts=${counts} whole=${whole} budget=${budget} />`}
    <//>
    ${
      queue &&
      whole?.total > counts?.total &&
      html`
      <${Notice} tone="calm" title="This is only the part of the group that is in ${queue}." action=${html`<a href=${link("tasks", { group })}>Show all of it</a>`}>
        The whole has ${number(whole.total)} tasks.
      <//>`
    }
    ${
      progress?.total > 0
        ? html`<${Summary} progress=${progress} scope=${scope} budget=${budget} />`
        : budget && html`<section class="card summary"><${BudgetMeter} budget=${budget} /></section>`
    }
    ${counts && (status ?? "failed") === "failed" && html`<${Failures} scope=${scope} counts=${counts} href=${!status && link("tasks", { ...scope, status: "failed" })} />`}
    <${LoadError} error=${load.error} />
    <section class="card">
      <${TaskFilters} params=${params} now=${now} />
      ${load.data?.items.length > 0 && html`<${Table} kind="stacked" columns=${COLUMNS} rows=${load.data.items} keyOf=${(task) => task.id} />`}
      <${Empty} load=${load}>No task matches.<//>
      <${Pager} params=${params} next=${load.data?.next} />
    </section>`;
}
