import { namedTenant } from "./roles.js";
import { withQuery } from "./router.js";

const KEY = "sluice.key";

/** The key lasts as long as the tab, and travels only in a header. */
export const apiKey = {
  get: () => sessionStorage.getItem(KEY),
  set: (key) => sessionStorage.setItem(KEY, key),
  forget: () => sessionStorage.removeItem(KEY),
};

export function credentials() {
  const tenant = namedTenant();
  return {
    ...(apiKey.get() && { Authorization: `Bearer ${apiKey.get()}` }),
    ...(tenant && { "Sluice-Tenant": tenant }),
  };
}

/** A call that failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The server answered ${status}.` : "The server did not answer."));
    this.status = status;
    this.faults = body?.errors ?? [];
  }
}

/** A name as one segment of a path. */
export function segment(name) {
  if (name === "." || name === "..") {
    throw new Error(`A browser cannot put the name "${name}" in an address.`);
  }
  return encodeURIComponent(name);
}

/** Resolves to a successful response, whose body is still to be read. */
export async function request(path, { query, headers, ...options } = {}) {
  const response = await fetch(withQuery(`api/${path}`, query), {
    cache: "no-store",
    headers: { ...credentials(), ...headers },
    ...options,
  }).catch(() => {
    throw new Problem(0);
  });
  if (!response.ok) {
    throw new Problem(response.status, await response.json().catch(() => null));
  }
  return response;
}

const json = (response) => response.json();

export const get = (path, query, signal) => request(path, { query, signal }).then(json);
export const remove = (path, query) => request(path, { method: "DELETE", query });
export const put = (path, body, query) => send("PUT", path, { body, query });
export const post = (path, query, body, signal) => send("POST", path, { query, body, signal });

const send = (method, path, { body, ...options }) =>
  request(path, {
    method,
    ...(body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }),
    ...options,
  }).then(json);
