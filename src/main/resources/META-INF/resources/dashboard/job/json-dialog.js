import { html } from "../core/lib.js";
import { pretty } from "../core/messages.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { preview } from "./preview.js";
import { draftOf, stepsOf } from "./steps.js";

function StepsJson({ job, draft, edit }) {
  async function submit({ json }, signal) {
    const steps = JSON.parse(json);
    // The form can show only what the server takes for steps.
    await preview(job, steps, 1, signal);
    edit(draftOf(steps));
    return "Changed the draft.";
  }
  return html`
    <${Dialog} title="Steps as JSON" verb="Use these steps" wide submit=${submit}>
      <label>Steps<textarea name="json" class="code" rows="18" spellcheck=${false} defaultValue=${pretty(stepsOf(draft))} /></label>
      <p class="muted">
        A step has a <code>name</code> and a <code>prompt</code>, <code>embed</code> or <code>split</code>. It may
        have <code>model</code>, <code>system</code>, <code>schema</code>, <code>params</code>, <code>forEach</code> and <code>if</code>.
      </p>
    <//>`;
}

export const openStepsJson = (job, draft, edit) => openDialog(StepsJson, { job, draft, edit });
