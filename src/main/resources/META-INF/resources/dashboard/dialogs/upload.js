import { useCell } from "../core/cell.js";
import { bytes, count, percent } from "../core/format.js";
import { html, useEffect, useState } from "../core/lib.js";
import { overview } from "../core/live.js";
import { go } from "../core/router.js";
import { countLines, upload } from "../core/upload.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { queueChoices, Select } from "../parts/select.js";

const EXAMPLE = `{"id": "t1", "type": "chat", "input": {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hello"}]}}`;

const TYPES = [
  ["", "From the line"],
  ["embeddings", "embeddings"],
  ["responses", "responses"],
];

/** Undefined until the file has been read, and null if it cannot be counted. */
function useLineCount(file) {
  const [counted, setCounted] = useState({});
  useEffect(() => {
    const reading = new AbortController();
    const keep = (lines) => reading.signal.aborted || setCounted({ file, lines });
    if (file) {
      countLines(file, reading.signal).then(keep, () => keep(null));
    }
    return () => reading.abort();
  }, [file]);
  return counted.file === file ? counted.lines : undefined;
}

function Upload() {
  const now = useCell(overview);
  const [file, setFile] = useState();
  const [queue, setQueue] = useState("bulk");
  const [typedGroup, setGroup] = useState();
  const [model, setModel] = useState("");
  const [type, setType] = useState("");
  const [sent, setSent] = useState(null);
  const lines = useLineCount(file);
  const group = typedGroup ?? file?.name.replace(/\.[^.]*$/, "") ?? "";

  async function submit(_, signal) {
    setSent(0);
    const query = { queue, group, model: model.trim(), type };
    const receipt = await upload(file, query, { onProgress: setSent, signal }).finally(() => setSent(null));
    go("");
    const known = receipt.duplicates ? ` Skipped ${count(receipt.duplicates, "duplicate")}.` : "";
    return `Queued ${count(receipt.accepted, "task")}.${known}`;
  }

  const verb = lines ? `Queue ${count(lines, "task")}` : "Queue tasks";
  return html`
    <${Dialog} title="Upload tasks" verb=${verb} ready=${lines > 0 || lines === null} submit=${submit}>
      <label>
        JSON Lines file, one task or OpenAI request a line
        <input type="file" onChange=${(event) => setFile(event.target.files[0])} />
      </label>
      ${lines === 0 ? html`<p class="failures">The file is empty.</p>` : html`<div class="text code">${EXAMPLE}</div>`}
      <div class="pairs">
        <${Select} label="Queue" value=${queue} choices=${now ? queueChoices(now) : []} onChoose=${setQueue} />
        <label>Group<input value=${group} placeholder="None" onInput=${(event) => setGroup(event.target.value)} /></label>
      </div>
      <div class="pairs">
        <label>Model<input value=${model} placeholder="From the line" onInput=${(event) => setModel(event.target.value)} /></label>
        <${Select} label="Type" value=${type} choices=${TYPES} onChoose=${setType} />
      </div>
      <p class="muted">These apply to lines that name none of their own. If any line is at fault, nothing is queued.</p>
      ${
        sent !== null &&
        html`
        <label>
          ${
            sent < file.size
              ? `Sent ${percent(sent, file.size)} of ${bytes(file.size)}`
              : "Checking and saving. Closing this may not stop it."
          }
          <progress max=${file.size} value=${sent} />
        </label>`
      }
    <//>`;
}

export const openUpload = () => openDialog(Upload);
