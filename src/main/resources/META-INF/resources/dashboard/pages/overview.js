import { apiKey } from "../core/api.js";
import { count } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { link } from "../core/router.js";
import { sampleBacklog } from "../core/sample.js";
import { upload } from "../core/upload.js";
import { openUpload } from "../dialogs/upload.js";
import { groupKey, GroupRow } from "../parts/group-row.js";
import { Holds, Models } from "../parts/models.js";
import { QueueRow } from "../parts/queue-row.js";
import { Summary } from "../parts/summary.js";
import { act } from "../parts/toasts.js";

const QUEUES_AT_FIRST = 5;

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
      const { accepted } = await upload(sampleBacklog()).catch((error) => {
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
      <div class="line wrapped">
        ${simulated && html`<button class="primary" disabled=${starting} onClick=${start}>Run a sample backlog</button>`}
        <button class=${simulated ? "" : "primary"} onClick=${openUpload}>Upload a JSONL file</button>
      </div>
      <div class="text code">${command()}</div>
    </section>`;
}

const Groups = ({ groups }) => html`
  <section class="card" aria-label="Groups">
    <header><h2>Groups</h2><a href=${link("groups")}>All groups</a></header>
    <ul>${groups.map((group) => html`<${GroupRow} key=${groupKey(group)} ...${group} />`)}</ul>
  </section>`;

function Queues({ queues }) {
  const [all, setAll] = useState(false);
  const shown = queues.filter((queue, index) => all || queue.progress || index < QUEUES_AT_FIRST);
  return html`
    <section class="card">
      <header><h2>Queues</h2></header>
      <ul>${shown.map((queue) => html`<${QueueRow} key=${queue.name} queue=${queue} />`)}</ul>
      ${
        shown.length < queues.length &&
        html`
        <footer><button onClick=${() => setAll(true)}>Show all ${queues.length} queues</button></footer>`
      }
    </section>`;
}

export function OverviewPage({ now }) {
  return html`
    <${Holds} now=${now} />
    ${
      now.counts.total === 0
        ? html`<${Welcome} simulated=${now.providers.every((provider) => provider.simulated)} />`
        : html`
        <h1 class="unseen">Overview</h1>
        <${Summary} progress=${now.progress.total > 0 ? now.progress : now.counts} />`
    }
    <div class="columns">
      ${now.groups.length > 0 && html`<${Groups} groups=${now.groups} />`}
      <${Queues} queues=${now.queues} />
    </div>
    <${Models} now=${now} />`;
}
