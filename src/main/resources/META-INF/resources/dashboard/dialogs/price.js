import { amountOf } from "../core/amounts.js";
import { put, segment } from "../core/api.js";
import { useCell } from "../core/cell.js";
import { html } from "../core/lib.js";
import { overview } from "../core/live.js";
import { isOperator } from "../core/roles.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Field, Select } from "../parts/fields.js";
import { labelled, Notice } from "../parts/notice.js";

const RATES = [
  ["input", "Input"],
  ["output", "Output", "None, for embeddings"],
  ["cachedInput", "Cached input", "As input"],
  ["cacheWrite", "Cache writes", "As input"],
  ["flex", "Factor for flex", "1"],
  ["batch", "Factor for batch", "1"],
];

export const pricePath = (model) => `prices/${segment(model)}`;

/** The server fills in a rate that was left out. Sent back, it would keep its old amount when the one it follows is changed. */
const asGiven = ({ cachedInput, cacheWrite, cacheWrite1h, ...price }) => ({
  ...price,
  ...(cachedInput !== price.input && { cachedInput }),
  ...(cacheWrite !== price.input && { cacheWrite }),
  ...(cacheWrite1h !== cacheWrite && { cacheWrite1h }),
});

function Price({ price }) {
  const providers = useCell(overview)?.providers.map(({ name }) => [name, name]) ?? [];
  async function submit(fields) {
    const model = fields.model.trim();
    const rates = RATES.map(([name, label]) => [name, amountOf(label, fields[name])]);
    // What the form has no field for, such as the rates of long prompts, stays as it is.
    const { model: _, provider, source, asOf, ...unshown } = price;
    await put(pricePath(model), { ...unshown, ...Object.fromEntries(rates) }, { provider: fields.provider });
    return `Saved the price of ${model}.`;
  }
  return html`
    <${Dialog} title=${price.model ? `Price of ${price.model}` : "Add a price"} verb="Save" words=${labelled(RATES)} submit=${submit}>
      <div class="pairs">
        <${Field} label="Model" name="model" value=${price.model} required />
        <${Select} label="At the provider" name="provider" value=${price.provider ?? ""} choices=${[["", "Any"], ...providers]} />
      </div>
      <p class="muted">Dollars for a million tokens, as on the provider's price list. They apply to requests from now on.</p>
      <div class="pairs">
        ${RATES.map(
          ([name, label, otherwise]) => html`
          <${Field} label=${label} name=${name} value=${price[name]} placeholder=${otherwise} required=${!otherwise} inputmode="decimal" />`,
        )}
      </div>
    <//>`;
}

export const openPrice = (price) => openDialog(Price, { price: asGiven(price) });

export const NoPrice = ({ model }) => html`
  <${Notice} tone="warn" title="No price is known for ${model}."
    action=${isOperator() && html`<button type="button" onClick=${() => openPrice({ model })}>Set its price</button>`}>
    Its cost stays unknown, and under a budget its work waits.
  <//>`;
