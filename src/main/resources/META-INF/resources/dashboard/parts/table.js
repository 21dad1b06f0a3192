import { html } from "../core/lib.js";

function Head({ column: { name, kind, sort }, order, onSort }) {
  const sorted = sort && sort === order;
  return html`
    <th class=${kind} dir="auto" aria-sort=${sorted ? (kind === "amount" ? "descending" : "ascending") : null}>
      ${sort ? html`<button class="plain" onClick=${() => onSort(sort)}>${name}</button>` : name}
    </th>`;
}

/**
 * Each column has a `name`, shows a row with `show`, and may have a `kind` (its class) and a `sort` (an `order`).
 * On a narrow screen a table of the kind `stacked` puts each cell under its column's name.
 */
export function Table({ kind, columns, rows, keyOf = (_, index) => index, order, onSort }) {
  const shown = columns.filter(Boolean);
  return html`
    <table class=${kind}>
      <thead><tr>${shown.map((column) => html`<${Head} column=${column} order=${order} onSort=${onSort} />`)}</tr></thead>
      <tbody>
        ${rows.map(
          (row, index) => html`
          <tr key=${keyOf(row, index)}>
            ${shown.map((column) => html`<td class=${column.kind} data-name=${column.name}>${column.show(row, index)}</td>`)}
          </tr>`,
        )}
      </tbody>
    </table>`;
}

/** What stands in a list's place while it loads, or has nothing. */
export const Empty = ({ load: { data, error }, children }) =>
  !error && !(data?.items.length > 0) && html`<p class="empty">${data ? children : "Loading…"}</p>`;
