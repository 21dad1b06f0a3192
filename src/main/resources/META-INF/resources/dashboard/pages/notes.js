import { get, post, segment } from "../core/api.js";
import { count, number } from "../core/format.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { link, refine } from "../core/router.js";
import { Text } from "../parts/bodies.js";
import { Field, Select } from "../parts/fields.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { Empty } from "../parts/table.js";

const FOUND = 20;
const SUMMARY_CHARACTERS = 400;

const Found = ({ id, score, note }) => html`
  <li class="row">
    <div class="line">
      <a class="name push" dir="auto" href=${link("task", { id })}>${note.title}</a>
      <span class="pill idle" title="The cosine of the two vectors">${number(score * 100)}% alike</span>
    </div>
    <${Text} text=${note.summary} most=${SUMMARY_CHARACTERS} />
    <div class="line wrapped">${note.tags.map((tag) => html`<span class="pill idle">${tag}</span>`)}</div>
  </li>`;

function Results({ collection, model, query }) {
  const search = (signal) =>
    post(`collections/${segment(collection)}/search`, {}, { query, model, limit: FOUND }, signal);
  // Each search is a request that is paid for, so one that fails is not repeated unasked.
  const read = (signal) => search(signal).catch((refusal) => ({ refusal, items: [] }));
  const { data } = useLoad([collection, model, query], read, { everyMs: ONCE });
  return html`
    <ul>${data?.items.map((found) => html`<${Found} key=${found.id} ...${found} />`)}</ul>
    <${Empty} load=${{ data }}>${data?.refusal?.message ?? "No note was found."}<//>`;
}

export function NotesPage({ params }) {
  const load = useLoad("collections", (signal) => get("collections", {}, signal), { everyMs: ONCE });
  const all = load.data?.items ?? [];
  const chosen = Math.max(
    0,
    all.findIndex(({ name, model }) => name === params.collection && model === params.model),
  );
  const twice = (name) => all.filter((other) => other.name === name).length > 1;
  const choices = all.map(({ name, model, notes }, index) => [
    index,
    `${name} (${count(notes, "note")}${twice(name) ? `, ${model}` : ""})`,
  ]);
  function search(event) {
    event.preventDefault();
    const { collection, query } = Object.fromEntries(new FormData(event.target));
    refine({ collection: all[collection].name, model: all[collection].model, query: query.trim() });
  }
  return html`
    <${Heading} title="Notes"><span class="muted">Find the notes of digests by their meaning</span><//>
    <${LoadError} error=${load.error} />
    <section class="card ${all.length ? "" : "bare"}">
      <${Empty} load=${load}>No notes yet. A <code>digest</code> task that names a <code>collection</code> adds one.<//>
      ${
        all.length > 0 &&
        html`
        <form key=${JSON.stringify(params)} class="filters question" role="search" onSubmit=${search}>
          <${Select} label="Collection" name="collection" value=${chosen} choices=${choices} />
          <${Field} label="Question or words" name="query" type="search" value=${params.query} required />
          <button class="primary">Search</button>
        </form>`
      }
      ${params.query && params.collection && html`<${Results} ...${params} />`}
    </section>`;
}
