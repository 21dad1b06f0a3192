import { get } from "../core/api.js";
import { compact, number } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { go, link } from "../core/router.js";
import { LoadError } from "../parts/notice.js";
import { Select } from "../parts/select.js";
import { Tile } from "../parts/summary.js";

const SHOWN = 100;
const REFRESH_MS = 5000;
const DAY_MS = 86_400_000;

const SPLITS = new Map([
  ["model", "Model"],
  ["queue", "Queue"],
  ["group", "Group"],
  ["key", "Key"],
  ["day", "Day"],
]);

const PERIODS = new Map([
  ["1", "Today"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["all", "All time"],
]);

const tokensOf = (item) => item.inputTokens + item.outputTokens;

function firstDay(now, days) {
  return days === "all" ? null : new Date(Date.parse(now.at) - (days - 1) * DAY_MS).toISOString().slice(0, 10);
}

function Name({ by, item }) {
  if (!item[by]) {
    return html`<span class="muted">No ${by}</span>`;
  }
  return by === "queue" || by === "group"
    ? html`<a href=${link("tasks", { [by]: item[by] })}>${item[by]}</a>`
    : item[by];
}

function Table({ by, items }) {
  const order = by === "day" ? (a, b) => b.day.localeCompare(a.day) : (a, b) => tokensOf(b) - tokensOf(a);
  const shown = [...items].sort(order).slice(0, SHOWN);
  const most = Math.max(1, ...shown.map(tokensOf));
  const width = (tokens) => ({ width: `${(tokens * 100) / most}%` });
  return html`
    <table class="usage">
      <thead>
        <tr>
          <th>${SPLITS.get(by)}</th><th class="axis wide">Tokens</th><th class="amount">Requests</th>
          <th class="amount"><span class="dot input">In</span></th><th class="amount"><span class="dot output">Out</span></th>
        </tr>
      </thead>
      <tbody>
        ${shown.map(
          (item) => html`
          <tr key=${item[by]}>
            <td><${Name} by=${by} item=${item} /></td>
            <td class="wide">
              <div class="bar bare">
                <span class="input" style=${width(item.inputTokens)} /><span class="output" style=${width(item.outputTokens)} />
              </div>
            </td>
            ${["requests", "inputTokens", "outputTokens"].map((field) => html`<td class="amount">${number(item[field])}</td>`)}
          </tr>`,
        )}
      </tbody>
    </table>
    ${items.length > SHOWN && html`<footer class="muted">The first ${SHOWN} of ${number(items.length)} rows.</footer>`}`;
}

export function UsagePage({ params, now }) {
  const by = SPLITS.has(params.by) ? params.by : "model";
  const days = PERIODS.has(params.days) ? params.days : "30";
  const query = { by, from: firstDay(now, days) };
  const { data, error } = useLoad(query, (signal) => get("usage", query, signal), REFRESH_MS);
  function total(label, field) {
    const sum = data?.items.reduce((before, item) => before + item[field], 0);
    return html`<${Tile} label=${label} value=${data ? compact(sum) : "–"}>${sum >= 1000 && number(sum)}<//>`;
  }
  return html`
    <div class="heading">
      <h1>Usage</h1>
      <span class="muted">Tasks and live calls, as the provider counted them. Days are UTC.</span>
    </div>
    <${LoadError} error=${error} />
    <dl class="card summary tiles">
      ${total("Requests", "requests")} ${total("Input tokens", "inputTokens")} ${total("Output tokens", "outputTokens")}
    </dl>
    <section class="card">
      <div class="filters">
        <${Select} label="By" value=${by} choices=${[...SPLITS]} onChoose=${(chosen) => go("usage", { by: chosen, days })} />
        <${Select} label="Period" value=${days} choices=${[...PERIODS]} onChoose=${(chosen) => go("usage", { by, days: chosen })} />
      </div>
      ${
        data?.items.length > 0
          ? html`<${Table} by=${by} items=${data.items} />`
          : !error && html`<p class="empty">${data ? "No request was sent in this period." : "Loading…"}</p>`
      }
    </section>`;
}
