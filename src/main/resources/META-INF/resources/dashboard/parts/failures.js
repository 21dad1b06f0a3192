import { get } from "../core/api.js";
import { count, number } from "../core/format.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { explainFailure } from "../core/reasons.js";
import { mayWrite } from "../core/roles.js";
import { openRetry } from "../dialogs/confirm.js";
import { Panel } from "./heading.js";

const REFRESH_MS = 5000;

function Cause({ cause: { errorCode, tasks, errors }, noun }) {
  const { title, advice } = explainFailure(errorCode);
  const others = errors.reduce((left, each) => left - each.tasks, tasks);
  return html`
    <li class="row">
      <div><b class="failures">${title}: ${count(tasks, noun)}.</b> <span class="muted">${advice}</span></div>
      ${errors.map(
        (each) => html`
        <p dir="auto">${each.tasks < tasks && html`<span class="muted">${number(each.tasks)} × </span>`}${each.error}</p>`,
      )}
      ${others > 0 && html`<p class="muted">${number(others)} more in other words.</p>`}
    </li>`;
}

/** Why a scope's tasks failed, if any did. Counting reads them all, so it is repeated only while work goes on. */
export function Failures({ scope = {}, counts, noun = "task", href }) {
  const subject = [scope, counts.active > 0 ? counts.failed > 0 : counts.failed];
  const read = async (signal) => counts.failed > 0 && get("queue/failures", scope, signal);
  const { data } = useLoad(subject, read, { everyMs: counts.active > 0 ? REFRESH_MS : ONCE, keep: true });
  const causes = data?.items ?? [];
  const failed = causes.reduce((sum, cause) => sum + cause.tasks, 0);
  const actions = html`
    <span class="line">
      ${href && html`<a href=${href}>Show them</a>`}
      ${mayWrite() && html`<button onClick=${() => openRetry(scope, "failed", failed, noun)}>Retry failed</button>`}
    </span>`;
  return (
    failed > 0 &&
    html`
    <${Panel} title="Why ${noun}s failed" aside=${actions}>
      <ul>${causes.map((cause) => html`<${Cause} key=${cause.errorCode} cause=${cause} noun=${noun} />`)}</ul>
    <//>`
  );
}
