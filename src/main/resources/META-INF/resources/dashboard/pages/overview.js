import { apiKey, get } from "../core/api.js";
import { count } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { mayWrite } from "../core/roles.js";
import { link } from "../core/router.js";
import { sampleBacklog } from "../core/sample.js";
import { upload } from "../core/upload.js";
import { openUpload } from "../dialogs/upload.js";
import { NewJob } from "../job/table-dialog.js";
import { Failures } from "../parts/failures.js";
import { GroupRows } from "../parts/group-row.js";
import { Panel, useTitle } from "../parts/heading.js";
import { Models } from "../parts/models.js";
import { standingOf } from "../parts/progress.js";
import { QueueRow } from "../parts/queue-row.js";
import { Summary } from "../parts/summary.js";
import { act } from "../parts/toasts.js";
import { Troubles } from "../parts/troubles.js";

const QUEUES_AT_FIRST = 5;
const BUDGET_MS = 3000;

const keyOption = () => (apiKey.get() ? "-H 'Authorization: Bearer KEY' " : "");

const command = () => `curl '${location.origin}/api/tasks?wait=30' ${keyOption()}--json '{
  "type": "chat",
  "input": {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hello"}]}
}'`;

function Welcome({ simulated }) {
  const [starting, setStarting] = useState(false);
  function start() {
    setStarting(true);
    act(async () => {
      const { accepted } = await upload("POST", "tasks/bulk", sampleBacklog()).catch((error) => {
        setStarting(false);
        throw error;
      });
      return `Queued ${count(accepted, "sample task")}.`;
    });
  }
  return html`
    <section class="card welcome">
      <h1>Nothing is queued yet</h1>
      <p class="muted">
        Sluice works through a backlog as fast as the provider's quota allows.
        ${simulated && " This provider is simulated, so trying it costs nothing."}
      </p>
      <${NewJob} />
      <div class="line wrapped">
        ${simulated && html`<button disabled=${starting} onClick=${start}>Run a sample backlog</button>`}
        ${mayWrite() && html`<button onClick=${openUpload}>Upload a JSONL file</button>`}
      </div>
      <div class="text code">${command()}</div>
    </section>`;
}

const Groups = ({ groups }) => html`
  <${Panel} title="Groups" aside=${html`<a href=${link("groups")}>All groups</a>`}><${GroupRows} groups=${groups} /><//>`;

function Queues({ queues }) {
  const [all, setAll] = useState(false);
  const shown = queues.filter((queue, index) => all || queue.progress || index < QUEUES_AT_FIRST);
  return html`
    <${Panel} title="Queues">
      <ul>${shown.map((queue) => html`<${QueueRow} key=${queue.name} queue=${queue} />`)}</ul>
      ${
        shown.length < queues.length &&
        html`
        <footer><button onClick=${() => setAll(true)}>Show all ${queues.length} queues</button></footer>`
      }
    <//>`;
}

export function OverviewPage({ now }) {
  const progress = now.progress.total > 0 ? now.progress : now.counts;
  const budget = useLoad("me", (signal) => get("me", {}, signal), { everyMs: BUDGET_MS }).data?.budget;
  useTitle([standingOf(progress), "Overview"].filter(Boolean).join(" · "));
  return html`
    <${Troubles} now=${now} />
    ${
      now.counts.total === 0
        ? html`<${Welcome} simulated=${now.providers.length > 0 && now.providers.every((provider) => provider.simulated)} />`
        : html`
        <h1 class="unseen">Overview</h1>
        <${Summary} progress=${progress} budget=${budget} />`
    }
    ${!progress.active && html`<${Failures} counts=${now.counts} href=${link("tasks", { status: "failed" })} />`}
    <div class="columns">
      ${now.groups.length > 0 && html`<${Groups} groups=${now.groups} />`}
      ${now.queues.length > 0 && html`<${Queues} queues=${now.queues} />`}
    </div>
    ${now.providers.length > 0 && html`<${Models} now=${now} />`}`;
}
