import { compact, count, number, span } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { isHanging, limitPerMinute, modelsOf, setsPace, trafficOf } from "../core/traffic.js";
import { Panel } from "./heading.js";
import { Plot } from "./plot.js";
import { Reason } from "./progress.js";

const SHOWN_AT_FIRST = 6;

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

function State({ model }) {
  if (model.hold) return html`<${Reason} waiting=${model.hold} />`;
  if (isHanging(model)) return html`<span class="pill warn">No answer for ${span(model.silentFor / 1000)}</span>`;
  if (model.state === "standby") return html`<span class="pill idle">Standing by</span>`;
  return html`<span class="pill calm">${model.limits.length > 0 ? `${number(model.shareInUse * 100)}% of quota` : "Available"}</span>`;
}

/** A model at one provider. In a pool it goes by the provider's name. */
function Member({ name, provider, model, pooled }) {
  const plot = (title, unit) => html`
    <${Plot} title=${title} unit=${unit} samples=${trafficOf(provider, model)} limit=${limitPerMinute(provider, model, unit)} />`;
  const notes = [
    !pooled && provider.name,
    provider.simulated && "(simulated)",
    provider.standby && "standby",
    model.model !== name && `as ${model.model}`,
  ];
  return html`
    <li class="row model" aria-label=${pooled ? `Member ${provider.name}` : `Model ${name}`}>
      <div class="about">
        <h3>${pooled ? provider.name : name}</h3>
        <span class="muted">${notes.filter(Boolean).join(" ")}</span>
        <${State} model=${model} />
        ${pooled && html`<span class="figures">${compact(Math.round(model.pace))} answers a minute</span>`}
        <span class="figures">${factsOf(model)}</span>
      </div>
      ${plot("Requests a minute", "requests")} ${plot("Tokens a minute", "tokens")}
    </li>`;
}

function Pool({ name, members }) {
  const pace = members.reduce((sum, { model }) => sum + model.pace, 0);
  const held = members.filter(({ model }) => model.hold).length;
  return html`
    <li class="pool" aria-label="Pool ${name}">
      <div class="row figures">
        <h3>${name}</h3>
        <span>A pool of ${members.length}${held > 0 && `, ${held} held`} · <b>${compact(Math.round(pace))}</b> answers a minute</span>
      </div>
      <ul>${members.map((member) => html`<${Member} key=${member.provider.name} ...${member} pooled />`)}</ul>
    </li>`;
}

const Legend = () => html`
  <div class="legend" aria-hidden="true">
    <span class="key limit">Limit</span><span class="dot bad">Refusal</span><span class="key held">Hold</span>
  </div>`;

export function Models({ now }) {
  const [all, setAll] = useState(false);
  const pools = [...Map.groupBy(modelsOf(now), ({ name }) => name)];
  const busy = ([, members]) =>
    Number(members.some(({ model }) => model.hold || model.inFlight > 0 || model.shareInUse > 0));
  const shown =
    all || pools.length <= SHOWN_AT_FIRST ? pools : pools.sort((a, b) => busy(b) - busy(a)).slice(0, SHOWN_AT_FIRST);
  const show = ([name, members]) =>
    members.length > 1
      ? html`<${Pool} key=${name} name=${name} members=${members} />`
      : html`<${Member} key=${name} ...${members[0]} />`;
  return html`
    <${Panel} title="Models" aside=${html`<${Legend} />`}>
      <ul>${shown.map(show)}</ul>
      ${pools.length === 0 && html`<p class="empty">A model appears here with its first request.</p>`}
      ${
        shown.length < pools.length &&
        html`
        <footer><button onClick=${() => setAll(true)}>Show all ${pools.length} models</button></footer>`
      }
    <//>`;
}
