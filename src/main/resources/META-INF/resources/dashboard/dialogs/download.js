import { download } from "../core/download.js";
import { bytes, count } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { Dialog, openDialog } from "../parts/dialog.js";

function Download({ filter, tasks }) {
  const [received, setReceived] = useState(null);
  const name = `${[filter.group ?? filter.queue ?? "tasks", filter.status].filter(Boolean).join("-")}.jsonl`;
  async function submit(_, signal) {
    await download(filter, name, { onProgress: setReceived, signal }).finally(() => setReceived(null));
    return `Downloaded ${name}.`;
  }
  return html`
    <${Dialog} title="Download ${count(tasks, "task")}" verb="Download" submit=${submit}>
      <p>One task a line, with its input and its result, as <b>${name}</b>.</p>
      ${received !== null && html`<label>Received ${bytes(received)}<progress /></label>`}
    <//>`;
}

export const openDownload = (filter, tasks) => openDialog(Download, { filter, tasks });
