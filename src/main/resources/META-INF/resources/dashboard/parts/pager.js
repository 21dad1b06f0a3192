import { html, useState } from "../core/lib.js";

/** The cursors of the pages passed so far. They are dropped when `subject` changes. */
export function usePages(subject) {
  const identity = JSON.stringify(subject);
  const [kept, keep] = useState({});
  const trail = kept.identity === identity ? kept.trail : [];
  return { trail, after: trail.at(-1), turn: (next) => keep({ identity, trail: next }) };
}

export const Pager = ({ pages: { trail, turn }, next }) =>
  (next || trail.length > 0) &&
  html`
    <footer>
      <span class="muted">Page ${trail.length + 1}</span>
      <button aria-disabled=${trail.length === 0} onClick=${() => turn(trail.slice(0, -1))}>Previous</button>
      <button aria-disabled=${!next} onClick=${() => next && turn([...trail, next])}>Next</button>
    </footer>`;
