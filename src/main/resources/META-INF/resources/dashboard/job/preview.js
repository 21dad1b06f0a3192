import { post } from "../core/api.js";
import { number } from "../core/format.js";
import { jobPath } from "../core/jobs.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { Text } from "../parts/bodies.js";
import { stepsOf, templateOf } from "./steps.js";

const TYPING_MS = 200;

export const preview = (job, steps, row, signal) => post(`${jobPath(job.name)}/preview`, { row }, { steps }, signal);

/** What is still to be filled in gets a stand-in, so that the rest can be seen meanwhile. */
function completed(source) {
  const template = templateOf(source);
  const open = Object.values(source.schema?.properties ?? {}).some((property) => property.enum?.length === 0);
  return {
    ...source,
    [template]: source[template].trim() ? source[template] : "…",
    ...(source.model === "" && { model: "unchosen" }),
    ...(open && { schema: undefined }),
  };
}

/** The draft as the server fills it in for a row, or why it cannot. */
export function usePreview(job, draft, row) {
  const steps = stepsOf(draft).map(completed);
  const subject = [steps, row, job.columns, job.running];
  return useLoad(subject, (signal) => preview(job, steps, row, signal), {
    everyMs: ONCE,
    delayMs: TYPING_MS,
    keep: true,
  });
}

export function FilledIn({ source, filled, row, rows, onRow }) {
  const template = source[templateOf(source)];
  const turn = (label, sign, to) => html`
    <button class="quiet" aria-label=${label} aria-disabled=${to < 1 || to > rows} onClick=${() => to >= 1 && to <= rows && onRow(to)}>${sign}</button>`;
  return html`
    <div class="filled" role="group" aria-label="Filled in">
      <div class="line">
        <span class="muted push">Filled in for row ${number(row)}</span>
        ${turn("Previous row", "‹", row - 1)}${turn("Next row", "›", row + 1)}
      </div>
      ${filled?.system && html`<div class="muted"><${Text} text=${filled.system} /></div>`}
      ${!template.trim() ? html`<p class="muted">The prompt shows here as the model will read it.</p>` : filled && html`<${Text} text=${filled.text} />`}
      ${filled?.lacks.length > 0 && html`<p class="muted">The answer of ${filled.lacks.join(" and ")} is filled in once this row has run.</p>`}
      ${
        template.trim() &&
        !`${template}${source.system}`.includes("{{") &&
        html`<p class="caution">No column is inserted yet, so every row would be asked the same.</p>`
      }
    </div>`;
}
