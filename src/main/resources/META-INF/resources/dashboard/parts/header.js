import { apiKey } from "../core/api.js";
import { html } from "../core/lib.js";
import { lock } from "../core/live.js";
import { caller, isOperator, mayWrite } from "../core/roles.js";
import { link } from "../core/router.js";
import { openUpload } from "../dialogs/upload.js";
import { Notice } from "./notice.js";

const sections = () =>
  [
    ["Overview", ""],
    ["Jobs", "jobs", "job"],
    ["Groups", "groups"],
    ["Tasks", "tasks", "task"],
    ["Notes", "notes"],
    ["Usage", "usage"],
    isOperator() && ["Prices", "prices"],
    // Without keys there can be no tenants.
    isOperator() && apiKey.get() && ["Tenants", "tenants"],
  ].filter(Boolean);

const STATES = { connecting: ["idle", "Connecting"], live: ["good", "Live"], lost: ["bad", "Offline"] };

export const Brand = () => html`<img src="dashboard/icon.svg" alt="" width="26" height="26" />Sluice`;

export const TenantBanner = ({ tenant }) =>
  tenant &&
  isOperator() &&
  html`
    <${Notice} tone="calm" title="You are in the tenant ${tenant}." action=${html`<a href=${link("", { tenant: null })}>Leave</a>`}>
      What you see and add is theirs.
    <//>`;

export function Header({ page, state, now }) {
  const [tone, words] = STATES[state];
  return html`
    <header class="top">
      <a class="brand" href=${link("")}><${Brand} /></a>
      <nav aria-label="Sections">
        ${sections().map(
          ([name, ...pages]) => html`
          <a key=${name} href=${link(pages[0])} aria-current=${pages.includes(page) ? "page" : null}>${name}</a>`,
        )}
      </nav>
      <div class="standing">
        ${caller.get() && html`<small class="muted" title="Sluice's version">${caller.get().version}</small>`}
        ${
          now?.providers.some((provider) => provider.simulated) &&
          html`
          <span class="pill warn" title="Answers are made up, and nothing is spent.">Simulated</span>`
        }
        ${now && !isOperator() && html`<span class="pill idle">${caller.get().tenant}${mayWrite() || ", read only"}</span>`}
        <span class="dot ${tone}" role="status">${words}</span>
        ${apiKey.get() && html`<button class="quiet" onClick=${lock}>Lock</button>`}
        ${mayWrite() && html`<button class="primary" disabled=${!now} onClick=${openUpload}>Upload</button>`}
      </div>
    </header>`;
}
