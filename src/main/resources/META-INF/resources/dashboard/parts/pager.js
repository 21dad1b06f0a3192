import { html } from "../core/lib.js";
import { refine } from "../core/router.js";
import { Filter } from "./fields.js";

const PAGE_SIZE = 50;

/** No cursor holds it. */
const BETWEEN = "\n";

/** The cursors of the pages passed so far are in the address, so that Back and a reload come to the same page. */
const trailOf = (params) => params.trail?.split(BETWEEN) ?? [];

export const cursorOf = (params) => trailOf(params).at(-1);

export function Pager({ params, next }) {
  const trail = trailOf(params);
  const turn = (cursors) => refine({ trail: cursors.join(BETWEEN) });
  return (
    (next || trail.length > 0) &&
    html`
    <footer>
      <span class="muted">Page ${trail.length + 1}</span>
      <button aria-disabled=${trail.length === 0} onClick=${() => turn(trail.slice(0, -1))}>Previous</button>
      <button aria-disabled=${!next} onClick=${() => next && turn([...trail, next])}>Next</button>
    </footer>`
  );
}

export const Search = ({ params }) => html`
  <${Filter} label="Search" value=${params.search} placeholder="Part of a name" onEnter=${(search) => refine({ search })} />`;

/** Searches and pages a list that the server gives whole. */
export function pageOf(all, params, nameOf) {
  const matching = all.filter((item) =>
    nameOf(item)
      .toLowerCase()
      .includes(params.search?.toLowerCase() ?? ""),
  );
  const end = Number(cursorOf(params) ?? 0) + PAGE_SIZE;
  return { items: matching.slice(end - PAGE_SIZE, end), next: matching.length > end && end };
}
