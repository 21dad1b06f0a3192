import { html, useRef } from "../core/lib.js";
import { AnswerFields } from "./answer-fields.js";
import { AnswerLength, capOf, withCap } from "./answer-length.js";
import { ModelChoice } from "./model-choice.js";
import { tagOf, templateOf, withFields } from "./steps.js";

const TEMPLATES = { prompt: "Prompt", embed: "Text to embed", split: "Text to split" };
const IN_THE_FORM = ["name", "model", "system", "schema", ...Object.keys(TEMPLATES)];
const EXAMPLE =
  "Say what to do with each row. For example:\n\nClassify this support ticket, and say whether it is urgent.";

function More({ source, set }) {
  const unseen = Object.entries(withCap(source, null))
    .filter(([part, value]) => value !== undefined && !IN_THE_FORM.includes(part))
    .map(([part]) => part);
  return html`
    <details>
      <summary>More settings</summary>
      <div class="stack">
        <label>Name of the answer's columns<input value=${source.name} onInput=${(event) => set("name", event.target.value)} /></label>
        ${
          "prompt" in source &&
          html`
          <label>
            Instructions, sent before the prompt
            <textarea rows="3" dir="auto" value=${source.system ?? ""} onInput=${(event) => set("system", event.target.value || undefined)} />
          </label>`
        }
      </div>
    </details>
    ${unseen.length > 0 && html`<p class="muted">In its JSON this step also has: ${unseen.join(", ")}.</p>`}`;
}

/** `names` are the columns and the earlier outputs that the step may use. `children` stand beside the prompt. */
export function StepForm({ step, names, models, onChange, children }) {
  const { source, fields } = step;
  const area = useRef();
  const template = templateOf(source);
  const setSource = (next) => onChange({ source: next, fields });
  const set = (part, value) => setSource({ ...source, [part]: value });
  const setModel = (model) => setSource(withCap({ ...source, model }, capOf(source)));

  function insert(name) {
    const { selectionStart, selectionEnd } = area.current;
    area.current.setRangeText(tagOf(name), selectionStart, selectionEnd, "end");
    area.current.focus();
    set(template, area.current.value);
  }

  return html`
    <div class="halves">
      <div class="stack">
        <label>
          ${TEMPLATES[template]}
          <textarea ref=${area} rows="6" dir="auto" value=${source[template]} placeholder=${EXAMPLE}
            onInput=${(event) => set(template, event.target.value)} />
        </label>
        <div class="chips" role="group" aria-label="Insert a column">
          <span class="muted">Insert a column:</span>
          ${names.map((name) => html`<button key=${name} dir="auto" onClick=${() => insert(name)}>${name}</button>`)}
        </div>
      </div>
      ${children}
    </div>
    <div class="halves">
      <div class="stack">
        ${
          template !== "split" &&
          html`
          <${ModelChoice} models=${models} embeds=${template === "embed"} value=${source.model} onChoose=${setModel} />`
        }
        ${template === "prompt" && html`<${AnswerLength} source=${source} onChange=${setSource} />`}
        <${More} source=${source} set=${set} />
      </div>
      ${template === "prompt" && html`<${AnswerFields} fields=${fields} onChange=${(next) => onChange(withFields(step, next))} />`}
    </div>`;
}
