import { count } from "../core/format.js";
import { html } from "../core/lib.js";

const FAULTS_SHOWN = 5;

export const Notice = ({ tone, title, action, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : null}>
    <div><strong>${title}</strong> <span>${children}</span></div>
    ${action}
  </div>`;

/** Why a read failed. A server that does not answer at all is announced once, at the top of the page. */
export const LoadError = ({ error }) =>
  error && error.status !== 0 && html`<${Notice} tone="bad" title=${error.message} />`;

/** Lines that are at fault in the same way are told of together. */
function faultsOf(error) {
  const faults = [...Map.groupBy(error.faults ?? [], (fault) => fault.detail)].map(([detail, [{ line }, ...more]]) =>
    line ? `Line ${line}${more.length ? ` and ${count(more.length, "other")}` : ""}: ${detail}` : detail,
  );
  return error.faults?.length > 1 ? faults : [error.message];
}

/** Why a change was refused. `words` are pairs of what the server says and what the form calls it. */
export function Refusal({ error, words = [] }) {
  const reword = (text) => words.reduce((said, [theirs, ours]) => said.replace(theirs, ours), text);
  const [first, ...others] = faultsOf(error).map(reword);
  return html`
    <div class="notice bad" role="alert">
      <div>
        <strong>${first}</strong>
        ${others.length > 0 && html`<ul>${others.slice(0, FAULTS_SHOWN).map((fault) => html`<li>${fault}</li>`)}</ul>`}
        ${others.length > FAULTS_SHOWN && html`<p>Further lines are at fault too.</p>`}
      </div>
    </div>`;
}

/** The `words` for a form whose fields are these pairs of the server's name and a label. */
export const labelled = (fields) => fields.map(([name, label]) => [new RegExp(`^${name}\\b`), label]);
