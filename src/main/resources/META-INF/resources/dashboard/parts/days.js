import { compact, costOf, dollars, number, tokensOf } from "../core/format.js";
import { html, useState } from "../core/lib.js";

const DAY_MS = 86_400_000;
const FEWEST_DAYS = 7;
const MOST_DAYS = 366;
const NONE = { inputTokens: 0, outputTokens: 0, cost: 0, requestsWithoutCost: 0 };

export const dayBefore = (time, days) => new Date(Date.parse(time) - days * DAY_MS).toISOString().slice(0, 10);

const shortDate = (day) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

function Bars({ title, days, heightOf, tone, unsure, words, scale, pointed, onPoint }) {
  const highest = Math.max(...days.map(heightOf));
  const shown = days[pointed] ?? days.at(-1);
  return html`
    <figure class="plot" aria-label=${title}>
      <figcaption><span>${title}</span><span>${shortDate(shown.day)} · <b>${words(shown)}</b></span></figcaption>
      <div class="days ${tone}" aria-hidden="true" onPointerLeave=${() => onPoint(null)}>
        ${highest > 0 && html`<span class="scale">${scale(highest)}</span>`}
        ${days.map(
          (day, index) => html`
          <div key=${day.day} class=${unsure?.(day) && "unsure"} onPointerEnter=${() => onPoint(index)}>
            ${heightOf(day) > 0 && html`<span style=${{ height: `${(heightOf(day) * 100) / highest}%` }} />`}
          </div>`,
        )}
      </div>
      <div class="figures">
        <span>${shortDate(days[0].day)}</span>
        ${unsure && days.some(unsure) && html`<span>Hatched: partly unknown</span>`}
        <span>${shortDate(days.at(-1).day)}</span>
      </div>
    </figure>`;
}

/** Dollars and tokens for each UTC day through today. `items` are sums by day, the oldest first. */
export function Days({ items, from, today }) {
  const [pointed, setPointed] = useState(null);
  const sums = new Map(items.map((item) => [item.day, item]));
  const covered = Math.floor((Date.parse(today) - Date.parse(from ?? items[0].day)) / DAY_MS) + 1;
  const length = Math.min(MOST_DAYS, from ? covered : Math.max(FEWEST_DAYS, covered));
  const days = Array.from({ length }, (_, index) => dayBefore(today, length - 1 - index)).map(
    (day) => sums.get(day) ?? { ...NONE, day },
  );
  const shared = { days, pointed, onPoint: setPointed };
  return html`
    <div class="halves">
      <${Bars} ...${shared} title="Dollars a day" tone="input" heightOf=${(day) => day.cost ?? 0} words=${costOf} scale=${dollars}
        unsure=${(day) => day.requestsWithoutCost > 0} />
      <${Bars} ...${shared} title="Tokens a day" tone="output" heightOf=${tokensOf} words=${(day) => number(tokensOf(day))} scale=${compact} />
    </div>`;
}
