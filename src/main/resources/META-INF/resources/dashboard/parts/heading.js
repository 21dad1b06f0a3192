import { html, useEffect } from "../core/lib.js";

/** Names the tab. */
export const useTitle = (title) =>
  useEffect(() => {
    document.title = `${title} · Sluice`;
  }, [title]);

/** A page's name, which is also its tab's, with its actions. `standing` goes before it in the tab. */
export function Heading({ kind, title, standing, children }) {
  useTitle(standing ? `${standing} · ${title}` : title);
  return html`
    <div class="heading">
      <div>${kind && html`<div class="kind">${kind}</div>`}<h1 dir="auto">${title}</h1></div>
      <div class="line wrapped">${children}</div>
    </div>`;
}

export const Panel = ({ title, step, aside, children }) => html`
  <section class="card" aria-label=${title}>
    <header><h2>${step && html`<span class="step" aria-hidden="true">${step}</span>`}${title}</h2>${aside}</header>
    ${children}
  </section>`;
