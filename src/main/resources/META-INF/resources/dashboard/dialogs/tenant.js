import { amountOf } from "../core/amounts.js";
import { get, post, put, remove, segment } from "../core/api.js";
import { moment } from "../core/format.js";
import { html, useState } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { BUDGET_NAMES, budgetChange, BudgetFields } from "../parts/budget.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Check, Field } from "../parts/fields.js";
import { labelled, LoadError, Notice } from "../parts/notice.js";
import { act } from "../parts/toasts.js";

export const tenantPath = (name) => `tenants/${segment(name)}`;

const NAMES = [["name", "Name"], ["weight", "Weight"], ["models", "Models"], ["queues", "Queues"], ...BUDGET_NAMES];

const listOf = (text) =>
  text.trim()
    ? text
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean)
    : null;

function Tenant({ tenant, taken }) {
  async function submit(fields) {
    const name = tenant?.name ?? fields.name.trim();
    if (taken?.includes(name)) {
      throw new Error(`There is a tenant named ${name} already.`);
    }
    const lists = ["models", "queues"].filter((list) => fields[list] !== (tenant?.[list]?.join(", ") ?? ""));
    await put(tenantPath(name), {
      weight: amountOf("Weight", fields.weight),
      ...Object.fromEntries(lists.map((list) => [list, listOf(fields[list])])),
      ...budgetChange(fields, tenant?.budget),
    });
    return `Saved the tenant ${name}.`;
  }
  return html`
    <${Dialog} title=${tenant ? `Tenant ${tenant.name}` : "Add a tenant"} verb="Save" words=${labelled(NAMES)} submit=${submit}>
      ${!tenant && html`<${Field} label="Name" name="name" required />`}
      <${Field} label="Weight: its share of the quota when tenants compete" name="weight" value=${tenant?.weight ?? 1} required />
      <div class="pairs">
        <${Field} label="Models, with commas" name="models" value=${tenant?.models?.join(", ")} placeholder="All" />
        <${Field} label="Queues, with commas" name="queues" value=${tenant?.queues?.join(", ")} placeholder="All" />
      </div>
      <${BudgetFields} budget=${tenant?.budget} />
    <//>`;
}

function Key({ path, of: { id, name, readOnly, createdAt } }) {
  const [asked, setAsked] = useState(false);
  const revoke = () => act(() => remove(`${path}/${segment(id)}`).then(() => `Revoked the key ${name}.`));
  return html`
    <li class="line wrapped" aria-label="Key ${name}">
      <span class="push"><b>${name}</b> <span class="muted">${readOnly && "read only, "}${moment(createdAt, "short")}</span></span>
      <button type="button" class=${asked && "danger"} onClick=${asked ? revoke : () => setAsked(true)}>
        ${asked ? "Revoke for good" : "Revoke"}
      </button>
    </li>`;
}

function Keys({ tenant }) {
  const path = `${tenantPath(tenant)}/keys`;
  const { data, error } = useLoad(path, (signal) => get(path, {}, signal));
  const [made, setMade] = useState();
  const submit = async ({ name, readOnly }) =>
    setMade(await post(path, {}, { name: name.trim(), readOnly: Boolean(readOnly) }));
  return html`
    <${Dialog} title="Keys of ${tenant}" verb=${!made && "Create a key"} words=${labelled(NAMES)} submit=${submit}>
      <${LoadError} error=${error} />
      <ul class="stack">${data?.items.map((key) => html`<${Key} key=${key.id} path=${path} of=${key} />`)}</ul>
      ${
        made
          ? html`
            <${Notice} tone="warn" title="Copy this key now.">It is not shown again.<//>
            <${Field} key="made" label="The new key" class="code" value=${made.key} readonly onFocus=${(event) => event.target.select()} />`
          : html`
            <${Field} label="Name of a new key" name="name" required autofocus />
            <${Check} label="Read only" name="readOnly" />`
      }
    <//>`;
}

export const openTenant = (props) => openDialog(Tenant, props);
export const openKeys = (tenant) => openDialog(Keys, { tenant });
