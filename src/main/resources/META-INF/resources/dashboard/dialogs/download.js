import { download } from "../core/download.js";
import { bytes, count } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html, useState } from "../core/lib.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Select } from "../parts/fields.js";

const TABLE_FORMATS = [
  ["xlsx", "Excel workbook (xlsx)"],
  ["csv", "CSV"],
  ["jsonl", "JSON Lines, for programs"],
];

function Download({ title, source, name, children }) {
  const [received, setReceived] = useState(null);
  async function submit(_, signal) {
    await download(source, name, { onProgress: setReceived, signal }).finally(() => setReceived(null));
    return `Downloaded ${name}.`;
  }
  return html`
    <${Dialog} title=${title} verb="Download" submit=${submit}>
      ${children}
      ${received !== null && html`<label>Received ${bytes(received)}<progress /></label>`}
    <//>`;
}

/** `tasks` is how many match, if that is known. */
export function openDownload(filter, tasks) {
  const name = `${[filter.group ?? filter.queue ?? "tasks", filter.status].filter(Boolean).join("-")}.jsonl`;
  openDialog(Download, {
    title: `Download ${tasks ? count(tasks, "task") : "these tasks"}`,
    source: { path: "tasks", query: filter, headers: { Accept: "application/x-ndjson" } },
    name,
    children: html`<p>One task a line, with its input and its result, as <b>${name}</b>.</p>`,
  });
}

function JobDownload({ job: { name, counts } }) {
  const [format, setFormat] = useState("xlsx");
  const unanswered = counts.total - counts.completed;
  return html`
    <${Download} title="Download ${count(counts.total, "row")}" name="${name}-answers.${format}"
      source=${{ path: `${jobPath(name)}/results`, query: { format } }}>
      <p>
        Your table, with the answers in new columns.
        ${unanswered > 0 && html` <b>There is no answer yet for ${count(unanswered, "row")}.</b>`}
      </p>
      <${Select} label="Format" value=${format} choices=${TABLE_FORMATS} onChoose=${setFormat} />
    <//>`;
}

export const openJobDownload = (job) => openDialog(JobDownload, { job });
