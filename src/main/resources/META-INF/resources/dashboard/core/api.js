const KEY = "sluice.key";

/** The key lasts as long as the tab, and travels only in a header. */
export const apiKey = {
  get: () => sessionStorage.getItem(KEY),
  set: (key) => sessionStorage.setItem(KEY, key),
  forget: () => sessionStorage.removeItem(KEY),
};

export const authorization = () => (apiKey.get() ? { Authorization: `Bearer ${apiKey.get()}` } : {});

/** A call that failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The server answered ${status}.` : "The server did not answer."));
    this.status = status;
    this.faults = body?.errors ?? [];
  }
}

export function withQuery(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => (value ?? "") !== "")));
  return query ? `${path}?${query}` : path;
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
    headers: { ...authorization(), ...headers },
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
export const post = (path, query) => request(path, { method: "POST", query }).then(json);
export const remove = (path, query) => request(path, { method: "DELETE", query });

export const putQueue = (name, settings) =>
  request(`queues/${segment(name)}`, {
    method: "PUT",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(settings),
  });
