import { get } from "../core/api.js";
import { compact, costOf, number, plainWords } from "../core/format.js";
import { groupLink, jobOf } from "../core/jobs.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { foreign, isOperator } from "../core/roles.js";
import { link, refine } from "../core/router.js";
import { dayBefore, Days } from "../parts/days.js";
import { Select } from "../parts/fields.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { cursorOf, Pager, Search } from "../parts/pager.js";
import { Tile, Unpriced } from "../parts/summary.js";
import { Empty, Table } from "../parts/table.js";

const PAGE_SIZE = 50;
const SLOWLY = { everyMs: 5000 };

const splits = () => ["model", "group", "queue", "key", "day", ...(isOperator() ? ["provider", "tenant"] : [])];

const PERIODS = new Map([
  ["1", "Today"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["all", "All time"],
]);

function Name({ by, item, days }) {
  const name = item[by];
  if (!name) {
    return html`<span class="muted">No ${by}</span>`;
  }
  const tenant = foreign(item.tenant) && { tenant: item.tenant };
  const href = { group: groupLink(name, item.tenant), queue: link("tasks", { queue: name }) }[by];
  return href
    ? html`
      <a href=${href}>${jobOf(name) ?? name}</a>${tenant && html`<span class="muted"> of ${item.tenant}</span>`}
      <a class="aside" href=${link("usage", { [by]: name, days, ...tenant })} aria-label="${name} by model">By model</a>`
    : name;
}

const amount = (name, field) => ({ name, kind: "amount", sort: field, show: (item) => number(item[field]) });

function Totals({ scope, from, now }) {
  const read = (signal) =>
    Promise.all([get("usage", { ...scope, from }, signal), get("usage", { ...scope, from, by: "day" }, signal)]);
  const [{ items: [sum] = [] } = {}, byDay] = useLoad([scope, from], read, SLOWLY).data ?? [];
  const tile = (label, field) => html`
    <${Tile} label=${label} value=${sum ? compact(sum[field]) : "–"}>${sum?.[field] >= 1000 && number(sum[field])}<//>`;
  return html`
    <section class="card summary" aria-label="Totals">
      <dl class="tiles">
        <${Tile} label="Spent" value=${sum ? costOf(sum) : "–"}>${sum && html`<${Unpriced} usage=${sum} active=${now.counts.active > 0} />`}<//>
        ${tile("Requests", "requests")} ${tile("Input tokens", "inputTokens")} ${tile("Output tokens", "outputTokens")}
      </dl>
      ${byDay?.items.length > 0 && html`<${Days} items=${byDay.items} from=${from} today=${dayBefore(now.at, 0)} />`}
    </section>`;
}

export function UsagePage({ params, now }) {
  const { queue, group, search } = params;
  const by = splits().includes(params.by) ? params.by : "model";
  const days = PERIODS.has(params.days) ? params.days : "30";
  const from = days === "all" ? null : dayBefore(now.at, days - 1);
  const order = params.order ?? (by === "day" ? "newest" : "cost");
  const query = { queue, group, from, by, search, order, limit: PAGE_SIZE, after: cursorOf(params) };
  const load = useLoad(query, (signal) => get("usage", query, signal), SLOWLY);
  const columns = [
    {
      name: plainWords(by),
      kind: "fill",
      sort: by === "day" ? "newest" : "name",
      show: (item) => html`<${Name} by=${by} item=${item} days=${days} />`,
    },
    amount("Requests", "requests"),
    amount("Tokens in", "inputTokens"),
    { name: "Of them cached", kind: "amount wide muted", show: (item) => number(item.cachedTokens) },
    amount("Tokens out", "outputTokens"),
    { name: "Cost", kind: "amount", sort: "cost", show: costOf },
  ];
  const orders = columns.filter(({ sort }) => sort).map(({ sort, name }) => [sort, name]);
  return html`
    <${Heading} kind=${(group ?? queue) && "Usage of"} title=${jobOf(group) ?? group ?? queue ?? "Usage"}>
      <span class="muted">Tasks and live calls, as the provider counted them. Days are UTC.</span>
      ${(group ?? queue) && html`<a href=${link("usage", { days })}>All usage</a>`}
    <//>
    <${LoadError} error=${load.error} />
    <${Totals} scope=${{ queue, group }} from=${from} now=${now} />
    <section class="card">
      <div class="filters">
        <${Select} label="By" value=${by} choices=${splits().map((name) => [name, plainWords(name)])}
          onChoose=${(chosen) => refine({ by: chosen, search: null, order: null })} />
        <${Select} label="Period" value=${days} choices=${[...PERIODS]} onChoose=${(chosen) => refine({ days: chosen })} />
        <${Select} label="Sorted by" value=${order} choices=${orders} onChoose=${(chosen) => refine({ order: chosen })} />
        ${by !== "day" && html`<${Search} params=${params} />`}
      </div>
      ${
        load.data?.items.length > 0 &&
        html`
        <${Table} kind="stacked" columns=${columns} rows=${load.data.items} order=${order} onSort=${(chosen) => refine({ order: chosen })} />`
      }
      <${Empty} load=${load}>${search ? "Nothing matches." : "No request was sent in this period."}<//>
      <${Pager} params=${params} next=${load.data?.next} />
    </section>`;
}
