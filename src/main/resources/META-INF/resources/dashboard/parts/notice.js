import { html } from "../core/lib.js";

export const Notice = ({ tone, title, action, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : null}>
    <div><strong>${title}</strong> <span>${children}</span></div>
    ${action}
  </div>`;

/** Why a read failed. A server that does not answer at all is announced once, at the top of the page. */
export const LoadError = ({ error }) =>
  error && error.status !== 0 && html`<${Notice} tone="bad" title=${error.message} />`;
