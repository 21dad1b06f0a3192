import { html, render, useErrorBoundary, useLayoutEffect, useRef } from "./core/lib.js";
import { useCell } from "./core/cell.js";
import { guardDoubleClicks, keepFocus } from "./core/controls.js";
import { connection, connect, overview } from "./core/live.js";
import { keepPlaces, returning } from "./core/place.js";
import { isOperator, namedTenant } from "./core/roles.js";
import { route } from "./core/router.js";
import { JobPage } from "./job/page.js";
import { DialogHost } from "./parts/dialog.js";
import { Header, TenantBanner } from "./parts/header.js";
import { Notice } from "./parts/notice.js";
import { Toasts } from "./parts/toasts.js";
import { GroupsPage } from "./pages/groups.js";
import { JobsPage } from "./pages/jobs.js";
import { KeyPage } from "./pages/key.js";
import { NotesPage } from "./pages/notes.js";
import { OverviewPage } from "./pages/overview.js";
import { PricesPage } from "./pages/prices.js";
import { TaskPage } from "./pages/task.js";
import { TasksPage } from "./pages/tasks.js";
import { TenantsPage } from "./pages/tenants.js";
import { UsagePage } from "./pages/usage.js";

const PAGES = new Map([
  ["jobs", JobsPage],
  ["job", JobPage],
  ["groups", GroupsPage],
  ["tasks", TasksPage],
  ["task", TaskPage],
  ["notes", NotesPage],
  ["usage", UsagePage],
]);

const OPERATORS_PAGES = new Map([
  ["prices", PricesPage],
  ["tenants", TenantsPage],
]);

function Page({ name, params, now }) {
  const [fault] = useErrorBoundary();
  const view = PAGES.get(name) ?? (isOperator() ? OPERATORS_PAGES.get(name) : null) ?? OverviewPage;
  return fault
    ? html`<${Notice} tone="bad" title="This page could not be shown">${fault.message}<//>`
    : html`<${view} params=${params} now=${now} />`;
}

function App() {
  const { page, params } = useCell(route);
  const { state, detail } = useCell(connection);
  const now = useCell(overview);
  const main = useRef();
  const place = JSON.stringify([page, params.tenant, params.id, params.name]);
  const lastPlace = useRef(place);

  // The link that was followed is gone, so the keyboard goes on from the top of the new page.
  useLayoutEffect(() => {
    if (lastPlace.current !== place) {
      main.current?.focus({ preventScroll: true });
      requestAnimationFrame(() => returning() || scrollTo(0, 0));
    }
    lastPlace.current = place;
  }, [place]);

  if (state === "locked") {
    return html`<${KeyPage} />`;
  }
  // On the way into or out of a tenant, the last figures are someone else's.
  const shown = now?.tenant === namedTenant();
  return html`
    <${Header} page=${page} state=${state} now=${now} />
    <main ref=${main} tabindex="-1" class=${state}>
      ${
        state === "lost" &&
        html`
        <${Notice} tone="bad" title="Lost the server. Reconnecting…">
          ${detail} ${shown && "The figures below are the last it sent."}
        <//>`
      }
      <${TenantBanner} tenant=${params.tenant} />
      ${shown && html`<div class="page"><${Page} key=${place} name=${page} params=${params} now=${now} /></div>`}
    </main>
    <${DialogHost} />
    <${Toasts} />`;
}

keepPlaces();
keepFocus();
guardDoubleClicks();
connect();
render(html`<${App} />`, document.getElementById("app"));
