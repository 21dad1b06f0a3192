import { useCell } from "../core/cell.js";
import { count, moment } from "../core/format.js";
import { html, useEffect, useState } from "../core/lib.js";
import { overview } from "../core/live.js";
import { go } from "../core/router.js";
import { stored } from "../core/storage.js";
import { survey } from "../core/survey.js";
import { upload } from "../core/upload.js";
import { openTable } from "../job/table-dialog.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Drop, Sending } from "../parts/drop.js";
import { Check, Field, queueChoices, Select } from "../parts/fields.js";
import { labelled, Notice } from "../parts/notice.js";

const EXAMPLE = `{"id": "t1", "type": "chat", "input": {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hello"}]}}`;

const FILES_REMEMBERED = 50;

const TYPES = [
  ["", "From the line"],
  ["embeddings", "embeddings"],
  ["responses", "responses"],
  ["messages", "messages"],
];

const WORDS = [
  [/add \?type=.*/, "choose a Type above"],
  [/as a bulk request's \?model=.*/, "or under Model above"],
  [/with PUT \/api\/jobs\S*/, "under Jobs."],
  ...labelled([["group", "Group"]]),
];

const isReplaceable = (fault) => fault.detail.includes("?replace=true");

/** What is in the file, once it has been read. A table goes on to become a job. */
function useSurvey(file) {
  const [found, setFound] = useState({});
  useEffect(() => {
    const reading = new AbortController();
    function keep(contents) {
      if (!reading.signal.aborted) {
        contents.table ? openTable({ file }) : setFound({ file, ...contents });
      }
    }
    if (file) {
      survey(file, reading.signal).then(keep, () => keep({ tasks: null }));
    }
    return () => reading.abort();
  }, [file]);
  return found.file === file ? found : {};
}

const sentFiles = () => stored.get("sent") ?? [];

function Unnamed({ tasks, sentAt }) {
  const lack = `Sluice cannot recognise the ${count(tasks, "task")} with no id`;
  return sentAt
    ? html`
      <${Notice} tone="warn" title="You have sent this file before, at ${moment(sentAt, "short")}.">${lack}.<//>
      <${Check} label="Run and pay for them again" required />`
    : html`<${Notice} tone="calm" title="Send this file only once.">${lack}, and would run and pay for them again.<//>`;
}

const Replace = () => html`
  <${Notice} tone="warn" title="Some of these ids belong to completed tasks with other content.">Nothing was queued.<//>
  <${Check} label="Replace those tasks and their results" name="replace" required />`;

function Upload() {
  const now = useCell(overview);
  const [file, setFile] = useState();
  const [typedGroup, setGroup] = useState();
  const [sent, setSent] = useState(null);
  const [clashing, setClashing] = useState();
  const { tasks, withoutId, fingerprint } = useSurvey(file);
  const group = typedGroup ?? file?.name.replace(/\.[^.]*$/, "") ?? "";
  const sentAt = sentFiles().findLast((each) => each.fingerprint === fingerprint)?.at;

  async function submit({ queue, model, type, replace }, signal) {
    setSent(0);
    const query = { queue, group: group.trim(), model: model.trim(), type, replace: replace && true };
    try {
      const receipt = await upload("POST", "tasks/bulk", file, query, { onProgress: setSent, signal });
      stored.set("sent", [...sentFiles(), { fingerprint, at: Date.now() }].slice(-FILES_REMEMBERED));
      go("");
      const known = receipt.duplicates ? ` Skipped ${count(receipt.duplicates, "duplicate")}.` : "";
      return `Queued ${count(receipt.accepted, "task")}.${known}`;
    } catch (error) {
      if (error.faults?.some(isReplaceable)) {
        return setClashing(file);
      }
      if (error.stale) {
        setFile();
      }
      throw error;
    } finally {
      setSent(null);
    }
  }

  const verb = tasks ? `Queue ${count(tasks, "task")}` : "Queue tasks";
  return html`
    <${Dialog} title="Upload" verb=${verb} ready=${tasks > 0 || tasks === null} words=${WORDS} submit=${submit}>
      <${Drop} title="Choose a file, or drop it here" file=${file} onFile=${setFile}>
        A table (xlsx or CSV) starts a job. A JSON Lines file has one task or OpenAI request a line:
      <//>
      ${tasks === 0 && html`<p class="failures">The file is empty.</p>`}
      ${!file && html`<div class="text code">${EXAMPLE}</div>`}
      <div class="pairs">
        <${Select} label="Queue" name="queue" value="bulk" choices=${now ? queueChoices(now) : []} />
        <label>Group<input value=${group} placeholder="None" onInput=${(event) => setGroup(event.target.value)} /></label>
        <${Field} label="Model" name="model" placeholder="From the line" />
        <${Select} label="Type" name="type" choices=${TYPES} />
      </div>
      <p class="muted">These apply to lines that name none of their own. If any line is at fault, nothing is queued.</p>
      ${withoutId > 0 && html`<${Unnamed} key=${fingerprint} tasks=${withoutId} sentAt=${sentAt} />`}
      ${file && clashing === file && html`<${Replace} />`}
      ${file && html`<${Sending} file=${file} sent=${sent} />`}
    <//>`;
}

export const openUpload = () => openDialog(Upload);
