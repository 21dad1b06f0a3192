import { apiKey } from "../core/api.js";
import { html } from "../core/lib.js";
import { connect } from "../core/live.js";
import { link } from "../core/router.js";
import { openUpload } from "../dialogs/upload.js";

const SECTIONS = [
  ["Overview", ""],
  ["Groups", "groups"],
  ["Tasks", "tasks", "task"],
  ["Usage", "usage"],
];

const STATES = { connecting: ["idle", "Connecting"], live: ["good", "Live"], lost: ["bad", "Offline"] };

function forgetKey() {
  apiKey.forget();
  connect();
}

export const Brand = () => html`<img src="dashboard/icon.svg" alt="" width="26" height="26" />Sluice`;

export function Header({ page, state, now }) {
  const [tone, words] = STATES[state];
  return html`
    <header class="top">
      <a class="brand" href=${link("")}><${Brand} /></a>
      <nav aria-label="Sections">
        ${SECTIONS.map(
          ([name, ...pages]) => html`
          <a href=${link(pages[0])} aria-current=${pages.includes(page) ? "page" : null}>${name}</a>`,
        )}
      </nav>
      <div class="standing">
        ${
          now?.providers.some((provider) => provider.simulated) &&
          html`
          <span class="pill warn" title="Answers are made up, and nothing is spent.">Simulated</span>`
        }
        <span class="dot ${tone}" role="status">${words}</span>
        ${apiKey.get() && html`<button class="quiet" onClick=${forgetKey}>Lock</button>`}
        <button class="primary" disabled=${!now} onClick=${openUpload}>Upload</button>
      </div>
    </header>`;
}
