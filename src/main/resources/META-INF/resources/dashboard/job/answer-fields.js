import { html } from "../core/lib.js";
import { Select } from "../parts/fields.js";
import { KINDS } from "./steps.js";

function FieldRow({ field, onChange, onRemove }) {
  const typed = (part) => (event) => onChange({ ...field, [part]: event.target.value });
  const [detail, example] =
    field.kind === "choice" ? ["Choices", "billing, bug, other"] : ["Hint for the model", "Optional"];
  return html`
    <li class="answer-field">
      <label>Answer field<input value=${field.name} placeholder="category" onInput=${typed("name")} /></label>
      <${Select} label="Kind" value=${field.kind} choices=${KINDS} onChoose=${(kind) => onChange({ ...field, kind })} />
      <label>${detail}<input value=${field.detail} placeholder=${example} onInput=${typed("detail")} /></label>
      <button class="quiet" aria-label="Remove the field ${field.name}" onClick=${onRemove}>✕</button>
    </li>`;
}

/** The answer's fields, each of which becomes a column. */
export function AnswerFields({ fields, onChange }) {
  function add({ currentTarget }) {
    onChange([...fields, { name: "", kind: "text", detail: "" }]);
    requestAnimationFrame(() => currentTarget.parentNode.querySelector("li:last-child input")?.focus());
  }
  if (!fields) {
    return html`<p class="muted">The answer has a schema that says more than this form can. Edit it as JSON.</p>`;
  }
  return html`
    <div class="stack">
      ${fields.length === 0 && html`<p><span class="label">Answer</span>Free text, in one column. Add fields to get a column for each.</p>`}
      <ul class="stack">
        ${fields.map(
          (field, index) => html`
          <${FieldRow} field=${field} onChange=${(next) => onChange(fields.with(index, next))}
            onRemove=${() => onChange(fields.toSpliced(index, 1))} />`,
        )}
      </ul>
      <button onClick=${add}>Add a field</button>
    </div>`;
}
