import { post, put } from "../core/api.js";
import { count } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html, useState } from "../core/lib.js";
import { reload } from "../core/load.js";
import { caller, mayWrite } from "../core/roles.js";
import { refine } from "../core/router.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Panel } from "../parts/heading.js";
import { Notice, Refusal } from "../parts/notice.js";
import { openStepsJson } from "./json-dialog.js";
import { useModels } from "./model-choice.js";
import { FilledIn, usePreview } from "./preview.js";
import { TRIAL_ROWS } from "./rows.js";
import { StepForm } from "./step-form.js";
import { missing, newStep, outputsOf, STEP_WORDS, stepsOf } from "./steps.js";

const PAID_AGAIN = "Only requests that now read differently are paid for.";

/** A change takes every answer out of the table, so for more than a trial's it asks first. */
function confirmChange(answered, verb, change) {
  const children = html`<p>
    Their present answers leave the table until they have run again, so download first if you want to keep them. ${PAID_AGAIN}
  </p>`;
  const submit = () => change().then(() => "Changed the prompt.");
  openDialog(Dialog, { title: `Run ${count(answered, "row")} again?`, verb, words: STEP_WORDS, submit, children });
}

/** A tenant may be confined to other queues than the one that a job starts in. */
function grantedQueue({ queue }) {
  const granted = caller.get().queues;
  return granted?.includes(queue) ? null : granted?.[0];
}

function Actions({ job, draft, edit, changed, fault, onTry }) {
  const [{ busy, refusal, of }, setState] = useState({});
  const error = fault ?? (of === JSON.stringify(draft) && refusal);
  const { total, completed } = job.counts;
  const trial = `Try ${count(Math.min(TRIAL_ROWS, total), "row")}`;
  const lacking = job.running ? changed && "The change can be tried once this run has ended." : missing(draft);
  const blocked = Boolean(busy || job.running || lacking || fault);

  async function save(more) {
    await put(jobPath(job.name), { steps: stepsOf(draft), queue: grantedQueue(job), ...more });
  }

  async function tryOut() {
    // A trial is waited for, and a provider's batch may take a day.
    await save(job.tier === "batch" && { tier: "standard" });
    await post(`${jobPath(job.name)}/run`, { limit: TRIAL_ROWS });
    refine({ status: null });
    onTry();
  }

  async function press(verb, change) {
    if (blocked) return;
    if (changed && completed > TRIAL_ROWS) return confirmChange(completed, verb, change);
    setState({ busy: true });
    setState({ refusal: await change().catch((failure) => failure), of: JSON.stringify(draft) });
    reload();
  }

  return html`
    <div class="body">
      ${
        changed &&
        completed > 0 &&
        html`
        <${Notice} tone="warn" title="With this change, ${count(completed, "answered row")} will run again."
          action=${html`<button onClick=${() => edit(null)}>Undo the change</button>`}>${PAID_AGAIN}<//>`
      }
      ${error && html`<${Refusal} error=${error} words=${STEP_WORDS} />`}
      <div class="line wrapped last">
        <span class="muted push" role="status">${lacking || (job.tier === "batch" && "A trial sets the tier back to Standard.")}</span>
        ${changed && html`<button aria-disabled=${blocked} onClick=${() => press("Save", save)}>Save without trying</button>`}
        <button class=${changed || completed === 0 ? "primary" : ""} aria-disabled=${blocked} onClick=${() => press(trial, tryOut)}>${trial}</button>
      </div>
    </div>`;
}

export function Prompt({ job, now, draft, edit, changed, onTry }) {
  const [wanted, setRow] = useState(1);
  const row = Math.min(wanted, job.counts.total);
  const { data, error, stale } = usePreview(job, draft, row);
  const models = useModels(now);
  const addStep = () => edit([...draft, newStep(job.columns, draft, draft.at(-1).source.model ?? "")]);
  const aside =
    mayWrite() &&
    html`
    <span class="line">
      <button class="quiet" onClick=${addStep}>Add a step</button>
      <button class="quiet" onClick=${() => openStepsJson(job, draft, edit)}>Edit as JSON</button>
    </span>`;

  function stepAt(step, index) {
    const earlier = stepsOf(draft.slice(0, index)).flatMap(outputsOf);
    return html`
      <fieldset class="body" aria-label="Step ${index + 1}" disabled=${!mayWrite()}>
        ${
          draft.length > 1 &&
          html`
          <div class="line">
            <h3 class="push">Step ${index + 1}: ${step.source.name}</h3>
            <button class="quiet" onClick=${() => edit(draft.toSpliced(index, 1))}>Remove this step</button>
          </div>`
        }
        <${StepForm} step=${step} names=${[...job.columns, ...earlier.map(({ name }) => name)]} models=${models}
          onChange=${(next) => edit(draft.with(index, next))}>
          <${FilledIn} source=${step.source} filled=${data?.items[index]} row=${row} rows=${job.counts.total} onRow=${setRow} />
        <//>
      </fieldset>`;
  }

  const fault = !stale && error?.status === 400 ? error : null;
  return html`
    <${Panel} step="2" title="Prompt" aside=${aside}>
      ${draft.map(stepAt)}
      ${mayWrite() && html`<${Actions} job=${job} draft=${draft} edit=${edit} changed=${changed} fault=${fault} onTry=${onTry} />`}
    <//>`;
}
