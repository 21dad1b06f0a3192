import { get } from "../core/api.js";
import { count } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html, useState } from "../core/lib.js";
import { go } from "../core/router.js";
import { upload } from "../core/upload.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Drop, Sending } from "../parts/drop.js";
import { Field, Select } from "../parts/fields.js";
import { labelled } from "../parts/notice.js";
import { mayWrite } from "../core/roles.js";

const LONGEST_NAME = 90;

const SEPARATORS = [
  ["", "Find it out"],
  ["comma", "Comma"],
  ["semicolon", "Semicolon"],
  ["tab", "Tab"],
  ["pipe", "Bar"],
];

const ENCODINGS = [
  ["", "UTF-8"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["gb18030", "Simplified Chinese"],
  ["big5", "Traditional Chinese"],
  ["shift_jis", "Japanese"],
  ["euc-kr", "Korean"],
  ["utf-16le", "UTF-16"],
];

const WORDS = [
  [/, as in \?charset=.*/, " under Encoding."],
  [/with \?separator=.*/, "under Separator."],
  ["as ?header=.", "above."],
  ["Send ?header=", "Set Header's line to "],
  ["?header=", "to "],
  ...labelled([
    ["sheet", "Sheet"],
    ["header", "Header's line"],
  ]),
];

/** The file's own name, with a number if a job has that. A table never replaces another unasked. */
async function freeName(file) {
  const stem = [...file.name.replace(/\.[^.]*$/, "").trim()].slice(0, LONGEST_NAME).join("") || "job";
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem} ${number}`;
    try {
      await get(jobPath(name));
    } catch (error) {
      if (error.status === 404) {
        return name;
      }
      throw error;
    }
  }
}

/** A new job's table is sent as soon as it is chosen, so the form stays only if it is refused. */
function TableDialog({ name: existing, file: given }) {
  const [file, setFile] = useState(given);
  const [sent, setSent] = useState(null);
  async function submit(options, signal) {
    setSent(0);
    try {
      const name = existing ?? (await freeName(file));
      const job = await upload("PUT", `${jobPath(name)}/rows`, file, options, { onProgress: setSent, signal });
      go("job", { name });
      return `Read ${count(job.counts.total, "row")}.`;
    } finally {
      setSent(null);
    }
  }
  return html`
    <${Dialog} title=${existing ? "Replace the table" : "Start a job"} verb="Read the table" ready=${Boolean(file)}
      words=${WORDS} sendOn=${!existing && file} submit=${submit}>
      <${Drop} title="Choose a table, or drop it here" file=${file} onFile=${setFile}>xlsx, CSV, TSV or JSON Lines<//>
      ${existing && html`<p class="muted">Rows that have not changed keep their answers. Rows that are gone lose theirs.</p>`}
      <div class="pairs">
        <${Field} label="Sheet" name="sheet" placeholder="The first" />
        <${Field} label="Header's line" name="header" placeholder="Find it out" inputmode="numeric" />
        <${Select} label="Separator" name="separator" choices=${SEPARATORS} />
        <${Select} label="Encoding" name="charset" choices=${ENCODINGS} />
      </div>
      <${Sending} file=${file} sent=${sent} />
    <//>`;
}

/** With the `name` of a job it replaces that job's table. */
export const openTable = (props) => openDialog(TableDialog, props);

export const NewJob = () =>
  mayWrite() &&
  html`
    <${Drop} title="Drop a table here, or choose one" onFile=${(file) => openTable({ file })}>
      xlsx or CSV, with a header. You write one prompt, and get the table back with an answer for each row.
    <//>`;
