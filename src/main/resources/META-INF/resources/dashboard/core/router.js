import { cell } from "./cell.js";

export function withQuery(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => (value ?? "") !== "")));
  return query ? `${path}?${query}` : path;
}

function current() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { page, params: Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value)) };
}

export const route = cell(current());
addEventListener("hashchange", () => route.set(current()));

/** A link stays in the tenant that an operator is looking at, unless it names another. */
export const link = (page, params) => withQuery(`#/${page}`, { tenant: route.get().params.tenant, ...params });

export function go(page, params) {
  location.hash = link(page, params);
}

/** Changes some of this page's parameters. Any other than the trail of pages leads back to the first page. */
export function refine(changes) {
  const { page, params } = route.get();
  go(page, { ...params, trail: null, ...changes });
}
