import { get, remove } from "../core/api.js";
import { compact, costOf, tokensOf } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { link } from "../core/router.js";
import { openDelete } from "../dialogs/confirm.js";
import { openKeys, openTenant, tenantPath } from "../dialogs/tenant.js";
import { BudgetMeter } from "../parts/budget.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { pageOf, Pager, Search } from "../parts/pager.js";
import { Empty } from "../parts/table.js";

async function read(signal) {
  const [tenants, usage] = await Promise.all([get("tenants", {}, signal), get("usage", { by: "tenant" }, signal)]);
  const used = new Map(usage.items.map((item) => [item.tenant, item]));
  return tenants.items.map((tenant) => ({ ...tenant, usage: used.get(tenant.name) }));
}

const openErase = (name) =>
  openDelete({
    what: `the tenant ${name}`,
    erase: () => remove(tenantPath(name)),
    children: "its keys and all its tasks, jobs, files and notes",
  });

function TenantRow({ tenant }) {
  const { name, weight, models, queues, budget, usage } = tenant;
  const facts = [
    `Weight ${weight}`,
    models ? `models ${models.join(", ") || "none"}` : "all models",
    queues ? `queues ${queues.join(", ") || "none"}` : "all queues",
  ];
  const own = name !== "default";
  return html`
    <li class="row" aria-label="Tenant ${name}">
      <div class="line wrapped">
        <a class="name" href=${link("", { tenant: own ? name : null })}>${name}</a>
        ${!own && html`<span class="muted">the operators, whose keys are a setting</span>`}
        <span class="line push last">
          <button onClick=${() => openTenant({ tenant })}>Edit</button>
          ${own && html`<button onClick=${() => openKeys(name)}>Keys</button>`}
          ${own && html`<button onClick=${() => openErase(name)}>Delete</button>`}
        </span>
      </div>
      <div class="figures">
        <span>${facts.join(" · ")}</span>
        ${usage && html`<span><b>${costOf(usage)}</b> · ${compact(tokensOf(usage))} tokens, all time</span>`}
      </div>
      ${budget && html`<${BudgetMeter} budget=${budget} />`}
    </li>`;
}

export function TenantsPage({ params }) {
  const { data, error } = useLoad("tenants", read, { everyMs: 5000 });
  const page = data && pageOf(data, params, ({ name }) => name);
  return html`
    <${Heading} title="Tenants">
      <span class="muted">Teams that share this Sluice, each with its own work, keys and budget</span>
      <button onClick=${() => openTenant({ taken: data?.map(({ name }) => name) })}>Add a tenant</button>
    <//>
    <${LoadError} error=${error} />
    <section class="card">
      <div class="filters"><${Search} params=${params} /></div>
      <ul>${page?.items.map((tenant) => html`<${TenantRow} key=${tenant.name} tenant=${tenant} />`)}</ul>
      <${Empty} load=${{ data: page, error }}>No tenant matches.<//>
      <${Pager} params=${params} next=${page?.next} />
    </section>`;
}
