// What is wrong at the providers, in their own words, and what to do about it.
import { post, segment } from "../core/api.js";
import { count, moment, span } from "../core/format.js";
import { html } from "../core/lib.js";
import { explain } from "../core/reasons.js";
import { isHanging, modelsOf } from "../core/traffic.js";
import { Notice } from "./notice.js";
import { act } from "./toasts.js";

const resume = (provider) =>
  act(async () => {
    await post(`providers/${segment(provider.name)}/resume`);
    return `Trying ${provider.name} again.`;
  });

function Hold({ provider, model: { hold } }) {
  const { tone, title, detail, advice } = explain(hold);
  return html`
    <${Notice} tone=${tone} title=${title} action=${html`<button onClick=${() => resume(provider)}>Try now</button>`}>
      ${detail}. ${advice} ${hold.until && `Sluice tries again at ${moment(hold.until)}.`}
    <//>`;
}

const Silence = ({ provider, model }) => html`
  <${Notice} tone="warn" title="No answer for ${span(model.silentFor / 1000)}">
    ${provider.name}/${model.model} has ${count(model.inFlight, "request")} in flight. A model that thinks for long may still
    answer. Otherwise check the provider's status and address: Sluice waits until each task's timeout, and then retries.
  <//>`;

/** One notice for each trouble at each provider, however many models share it. `models` narrows them to some. */
export function Troubles({ now, models }) {
  const troubled = modelsOf(now).filter(
    ({ name, model }) => (model.hold || isHanging(model)) && (models?.includes(name) ?? true),
  );
  const troubles = new Map(troubled.map((entry) => [`${entry.model.hold?.reason} ${entry.provider.name}`, entry]));
  return [...troubles].map(([key, entry]) => html`<${entry.model.hold ? Hold : Silence} key=${key} ...${entry} />`);
}
