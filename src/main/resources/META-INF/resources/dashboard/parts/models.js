import { post, segment } from "../core/api.js";
import { compact, count, number, span } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { explain } from "../core/reasons.js";
import { limitPerMinute, setsPace, trafficOf } from "../core/traffic.js";
import { Notice } from "./notice.js";
import { Plot } from "./plot.js";
import { Reason } from "./progress.js";
import { act } from "./toasts.js";

const SHOWN_AT_FIRST = 6;

export const modelsOf = (now) =>
  now.providers.flatMap((provider) => provider.models.map((model) => ({ provider, model })));

const resume = (provider) =>
  act(async () => {
    await post(`providers/${segment(provider.name)}/resume`);
    return `Trying ${provider.name} again.`;
  });

/** One notice for each trouble at each provider, however many models share it. */
export function Holds({ now }) {
  const held = modelsOf(now).filter(({ model }) => model.hold);
  const troubles = new Map(held.map((entry) => [`${entry.model.hold.reason} ${entry.provider.name}`, entry]));
  return [...troubles].map(([key, { provider, model }]) => {
    const { tone, title, detail, advice } = explain(model.hold);
    const action = html`<button onClick=${() => resume(provider)}>Try now</button>`;
    return html`<${Notice} key=${key} tone=${tone} title=${title} action=${action}>${detail}. ${advice}<//>`;
  });
}

function factsOf(model) {
  const facts = [
    `${number(model.inFlight)} in flight${model.concurrencyLimit ? ` of ${number(model.concurrencyLimit)}` : ""}`,
    count(model.refusals, "refusal"),
    ...model.limits
      .filter((limit) => !setsPace(limit))
      .map((limit) => `${compact(limit.limit)} ${limit.unit} per ${span(limit.window / 1000)}`),
  ];
  return facts.join(" · ");
}

function Model({ provider, model }) {
  const plot = (title, unit) => html`
    <${Plot} title=${title} unit=${unit} samples=${trafficOf(provider, model)} limit=${limitPerMinute(provider, model, unit)} />`;
  return html`
    <li class="row model" aria-label="Model ${model.model}">
      <div class="about">
        <h3>${model.model}</h3>
        <span class="muted">${provider.name}${provider.simulated && " (simulated)"}</span>
        ${
          model.hold
            ? html`<${Reason} waiting=${model.hold} />`
            : model.limits.length > 0 &&
              html`<span class="pill calm">${number(model.shareInUse * 100)}% of quota</span>`
        }
        <span class="figures">${factsOf(model)}</span>
      </div>
      ${plot("Requests a minute", "requests")} ${plot("Tokens a minute", "tokens")}
    </li>`;
}

export function Models({ now }) {
  const [all, setAll] = useState(false);
  const models = modelsOf(now);
  const busy = ({ model }) => Number(model.hold !== null || model.inFlight > 0 || model.shareInUse > 0);
  const shown =
    all || models.length <= SHOWN_AT_FIRST ? models : models.sort((a, b) => busy(b) - busy(a)).slice(0, SHOWN_AT_FIRST);
  return html`
    <section class="card">
      <header>
        <h2>Models</h2>
        <div class="legend" aria-hidden="true">
          <span class="key limit">Limit</span><span class="dot bad">Refusal</span><span class="key held">Hold</span>
        </div>
      </header>
      <ul>
        ${shown.map((entry) => html`<${Model} key="${entry.provider.name} ${entry.model.model}" ...${entry} />`)}
      </ul>
      ${models.length === 0 && html`<p class="empty">A model appears here with its first request.</p>`}
      ${
        shown.length < models.length &&
        html`
        <footer><button onClick=${() => setAll(true)}>Show all ${models.length} models</button></footer>`
      }
    </section>`;
}
