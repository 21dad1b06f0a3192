// A job's rows: the first few as they were read, and pages of them beside their answers.
import { request } from "../core/api.js";
import { costOf, count, number } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { mayWrite } from "../core/roles.js";
import { refine } from "../core/router.js";
import { Text } from "../parts/bodies.js";
import { Select } from "../parts/fields.js";
import { Panel } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { cursorOf, Pager } from "../parts/pager.js";
import { Status, STATUSES } from "../parts/progress.js";
import { Empty, Table } from "../parts/table.js";
import { outputsOf } from "./steps.js";
import { openTable } from "./table-dialog.js";

export const TRIAL_ROWS = 20;
const FIRST_ROWS = 5;
const MOST_COLUMNS = 40;
const CELL_CHARACTERS = 280;

const FILTERS = [["", "All rows"], ...Object.entries(STATUSES), ["pending", "Not run"]];

/** A number keeps the digits that it was written with, which a long id would otherwise lose. */
const exactly = (_, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value);

async function readRows(job, query, signal) {
  const response = await request(`${jobPath(job.name)}/results`, { query, signal });
  const text = await response.text();
  const [{ items, next }, exact] = [JSON.parse(text), JSON.parse(text, exactly).items];
  return { items: items.map(({ usage }, index) => ({ ...exact[index], usage })), next };
}

function wordsOf(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join("\n");
  return typeof (value ?? "") === "string" ? (value ?? "") : JSON.stringify(value);
}

const cell = (value) => html`<${Text} text=${wordsOf(value)} most=${CELL_CHARACTERS} />`;

const inputColumn = (name) => ({ name, kind: "prose", show: ({ row }) => cell(row[name]) });

export function FirstRows({ job }) {
  const { columns, counts } = job;
  const read = (signal) => readRows(job, { limit: FIRST_ROWS }, signal);
  const load = useLoad([columns, counts.total], read, { everyMs: ONCE });
  const aside = html`
    <span class="line wrapped">
      <span class="muted">${count(counts.total, "row")}, ${count(columns.length, "column")}</span>
      ${mayWrite() && html`<button disabled=${job.running} onClick=${() => openTable({ name: job.name })}>Replace table</button>`}
    </span>`;
  return html`
    <${Panel} step="1" title="Table" aside=${aside}>
      <${LoadError} error=${load.error} />
      <${Empty} load=${load}>This job has no table yet.<//>
      ${
        load.data?.items.length > 0 &&
        html`
        <div class="scrolls" tabindex="0">
          <${Table} kind="sheet" columns=${columns.slice(0, MOST_COLUMNS).map(inputColumn)} rows=${load.data.items} />
        </div>`
      }
      ${columns.length > MOST_COLUMNS && html`<p class="empty">These are the first ${MOST_COLUMNS} columns.</p>`}
    <//>`;
}

/** The first column, which often says which row it is, and those that the steps name. */
function columnsRead({ columns, steps }) {
  const templates = JSON.stringify(steps).toLowerCase();
  const tags = templates.match(/\{\{.*?}}|"(foreach|if)":".*?"/g)?.join() ?? "";
  return columns.filter((name, index) => index === 0 || tags.includes(name.toLowerCase())).slice(0, MOST_COLUMNS);
}

const Standing = ({ row: { status, error } }) => html`
  <${Status} status=${status} />
  ${status === "failed" && html`<div class="failures small text" dir="auto">${error}</div>`}`;

export function Answers({ job, params }) {
  const query = { status: params.status, after: cursorOf(params), limit: TRIAL_ROWS };
  // To find that no row has a status, the server would read them all.
  const none = job.counts[params.status] === 0;
  const subject = [query, none, job.steps, job.running || job.counts];
  const read = async (signal) => (none ? { items: [] } : readRows(job, query, signal));
  const load = useLoad(subject, read, { everyMs: job.running ? 1000 : ONCE, keep: true });
  const answerColumn = ({ name, read }) => ({ name, kind: "prose answer", show: ({ outputs }) => cell(read(outputs)) });
  const columns = [
    !params.status && { name: "Row", kind: "muted", show: (_, index) => number(Number(query.after ?? 0) + index + 1) },
    ...columnsRead(job).map(inputColumn),
    ...job.steps.flatMap(outputsOf).map(answerColumn),
    { name: "Status", kind: "prose", show: (row) => html`<${Standing} row=${row} />` },
    { name: "Cost", kind: "amount muted", show: ({ status, usage }) => (status === "completed" ? costOf(usage) : "–") },
  ];
  const filter = html`<${Select} label="Show" value=${params.status} choices=${FILTERS} onChoose=${(status) => refine({ status })} />`;
  return html`
    <${Panel} step="3" title="Answers" aside=${filter}>
      <${LoadError} error=${load.error} />
      <${Empty} load=${load}>No row matches.<//>
      ${
        load.data?.items.length > 0 &&
        html`
        <div key=${query.after} class="scrolls ${load.stale ? "stale" : ""}" tabindex="0">
          <${Table} kind="sheet stacked" columns=${columns} rows=${load.data.items} />
        </div>`
      }
      <${Pager} params=${params} next=${load.data?.next} />
    <//>`;
}
