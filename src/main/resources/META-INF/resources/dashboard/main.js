import { html, render, useEffect, useErrorBoundary, useRef } from "./core/lib.js";
import { useCell } from "./core/cell.js";
import { connection, connect, overview } from "./core/live.js";
import { route } from "./core/router.js";
import { DialogHost } from "./parts/dialog.js";
import { Header } from "./parts/header.js";
import { Notice } from "./parts/notice.js";
import { Toasts } from "./parts/toasts.js";
import { GroupsPage } from "./pages/groups.js";
import { KeyPage } from "./pages/key.js";
import { OverviewPage } from "./pages/overview.js";
import { TaskPage } from "./pages/task.js";
import { TasksPage } from "./pages/tasks.js";
import { UsagePage } from "./pages/usage.js";

const PAGES = new Map([
  ["groups", GroupsPage],
  ["tasks", TasksPage],
  ["task", TaskPage],
  ["usage", UsagePage],
]);

function Page({ name, params, now }) {
  const [fault] = useErrorBoundary();
  return fault
    ? html`<${Notice} tone="bad" title="This page could not be shown">${fault.message}<//>`
    : html`<${PAGES.get(name) ?? OverviewPage} params=${params} now=${now} />`;
}

function App() {
  const { page, params } = useCell(route);
  const { state, detail } = useCell(connection);
  const now = useCell(overview);
  const main = useRef();
  const place = `${page} ${params.id}`;
  const lastPlace = useRef(place);

  // The link that was followed is gone, so the keyboard goes on from the top of the new page.
  useEffect(() => {
    if (lastPlace.current !== place) {
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    lastPlace.current = place;
  }, [place]);

  if (state === "locked") {
    return html`<${KeyPage} />`;
  }
  return html`
    <${Header} page=${page} state=${state} now=${now} />
    <main ref=${main} tabindex="-1" class=${state}>
      ${
        state === "lost" &&
        html`
        <${Notice} tone="bad" title="Lost the server. Reconnecting…">
          ${detail} ${now && "The figures below are the last it sent."}
        <//>`
      }
      ${now && html`<div class="page"><${Page} key=${place} name=${page} params=${params} now=${now} /></div>`}
    </main>
    <${DialogHost} />
    <${Toasts} />`;
}

connect();
render(html`<${App} />`, document.getElementById("app"));
