import { cell } from "./cell.js";
import { withQuery } from "./api.js";

function current() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { page, params: Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value)) };
}

export const route = cell(current());
addEventListener("hashchange", () => route.set(current()));

export const link = (page, params) => withQuery(`#/${page}`, params);

export function go(page, params) {
  location.hash = link(page, params);
}
