import { get, remove } from "../core/api.js";
import { count, exactDollars } from "../core/format.js";
import { html } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { modelsOf } from "../core/traffic.js";
import { openDelete } from "../dialogs/confirm.js";
import { NoPrice, openPrice, pricePath } from "../dialogs/price.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { pageOf, Pager, Search } from "../parts/pager.js";
import { Empty, Table } from "../parts/table.js";

const MODELS_CHECKED = 30;

const SOURCES = { api: "Set here", file: "The price file", list: "List price", demo: "The demo" };

/** The models in use that have no price. Which price applies to a name is the server's to say. */
async function readUnpriced(models, signal) {
  const { items } = await get("usage", { by: "model", order: "requests", limit: MODELS_CHECKED }, signal);
  const used = new Set([...models, ...items.filter((item) => item.requestsWithoutCost > 0).map((item) => item.model)]);
  const lacks = (model) =>
    get("prices", { model }, signal).then(
      (found) => found.items.length === 0 && model,
      () => false,
    );
  return (await Promise.all([...used].map(lacks))).filter(Boolean);
}

const openRemove = ({ model, provider }) =>
  openDelete({
    what: `the price of ${model}`,
    erase: () => remove(pricePath(model), { provider }),
    children: "the price that was set here. A price from the file or the list then applies, if there is one",
  });

const rate = (name, field, kind = "") => ({
  name,
  kind: `amount ${kind}`,
  show: (price) => (Number.isFinite(price[field]) ? exactDollars(price[field]) : "–"),
});

const factor = (name, field) => ({ name, kind: "amount wide", show: (price) => `× ${price[field]}` });

const Actions = ({ price }) => html`
  <span class="line last">
    ${price.source === "api" && html`<button class="quiet" onClick=${() => openRemove(price)}>Remove</button>`}
    <button aria-label="Edit the price of ${price.model}" onClick=${() => openPrice(price)}>Edit</button>
  </span>`;

const COLUMNS = [
  {
    name: "Model",
    kind: "fill",
    show: ({ model, provider }) => html`<b>${model}</b> ${provider && html`<span class="muted">at ${provider}</span>`}`,
  },
  rate("Input", "input"),
  rate("Cached", "cachedInput", "wide"),
  rate("Output", "output"),
  factor("Flex", "flex"),
  factor("Batch", "batch"),
  { name: "From", kind: "muted", show: ({ source, asOf }) => [SOURCES[source], asOf].filter(Boolean).join(", ") },
  { name: "", kind: "amount", show: (price) => html`<${Actions} price=${price} />` },
];

export function PricesPage({ params, now }) {
  const { data, error } = useLoad("prices", (signal) => get("prices", {}, signal), { everyMs: ONCE });
  const models = modelsOf(now)
    .slice(0, MODELS_CHECKED)
    .map(({ name }) => name);
  const unpriced = useLoad(models, (signal) => readUnpriced(models, signal), { everyMs: ONCE, keep: true });
  const page = data && pageOf(data.items, params, ({ model }) => model);
  return html`
    <${Heading} title="Prices">
      <span class="muted">Dollars for a million tokens${data && `, ${count(data.items.length, "price")}`}</span>
      <button onClick=${() => openPrice({})}>Add a price</button>
    <//>
    <${LoadError} error=${error} />
    ${unpriced.data?.map((model) => html`<${NoPrice} key=${model} model=${model} />`)}
    <section class="card">
      <div class="filters"><${Search} params=${params} /></div>
      ${page?.items.length > 0 && html`<${Table} kind="stacked" columns=${COLUMNS} rows=${page.items} />`}
      <${Empty} load=${{ data: page, error }}>No price matches.<//>
      <${Pager} params=${params} next=${page?.next} />
    </section>`;
}
