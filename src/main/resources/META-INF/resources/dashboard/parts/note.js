import { count, number, plainWords } from "../core/format.js";
import { html } from "../core/lib.js";
import { link } from "../core/router.js";
import { Text } from "./bodies.js";

const Part = ({ title, items, show }) =>
  items?.length > 0 && html`<h4 class="eyebrow">${title}</h4><ul class="points">${items.map(show)}</ul>`;

const snippet = ({ language, code, description }) => html`
  <li>${description} <span class="muted">${language}</span><${Text} code text=${code} /></li>`;

const relation = ({ type, target, confidence, description }) => html`
  <li>
    <b>${plainWords(type)}</b> <a href=${link("task", { id: target })}>${target}</a>
    <span class="muted"> · ${number(confidence * 100)}% sure</span>
    <p class="muted">${description}</p>
  </li>`;

/** A digest's result. One that failed has only the parts it finished. */
export const Note = ({ result: { note, chunks, relations } }) => html`
  <article class="note">
    ${
      note &&
      html`
      <h3 dir="auto">${note.title}</h3>
      <${Text} text=${note.summary} />
      <div class="line wrapped">${note.tags.map((tag) => html`<span class="pill idle">${tag}</span>`)}</div>
      <${Part} title="Key conclusions" items=${note.keyConclusions} show=${(point) => html`<li dir="auto">${point}</li>`} />
      <${Part} title="Code" items=${note.codeSnippets} show=${snippet} />`
    }
    <${Part} title="Relations" items=${relations} show=${relation} />
    ${chunks?.length > 0 && html`<p class="muted">Embedded in ${count(chunks.length, "chunk")}.</p>`}
  </article>`;
