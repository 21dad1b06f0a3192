// The page's one lasting connection. It is read with fetch because an EventSource cannot send a key.
import { apiKey, get, Problem, request } from "./api.js";
import { cell } from "./cell.js";
import { caller, namedTenant } from "./roles.js";
import { route } from "./router.js";
import { record } from "./traffic.js";

const SILENCE_MS = 10_000;
const RETRY_MS = 1500;
const DATA = "data: ";

/** The last event, with the `tenant` that it was asked for. */
export const overview = cell(null);

/** Its state is connecting, live, lost or locked. */
export const connection = cell({ state: "connecting" });

let hangUp = () => {};

/** The tenant whose overview is being followed. */
let followed;

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    yield* lines.filter((line) => line.startsWith(DATA)).map((line) => JSON.parse(line.slice(DATA.length)));
  }
}

async function listen(call) {
  const watch = () => setTimeout(() => call.abort(), SILENCE_MS);
  let watchdog = watch();
  try {
    caller.set(await get("me", {}, call.signal));
    followed = namedTenant();
    for await (const event of events(await request("overview", { signal: call.signal }))) {
      clearTimeout(watchdog);
      watchdog = watch();
      record(event);
      overview.set({ ...event, tenant: followed });
      connection.set({ state: "live" });
    }
  } finally {
    clearTimeout(watchdog);
  }
}

export async function connect() {
  hangUp();
  // A browser allows six connections to a host, so tabs that nobody sees give theirs up.
  if (document.hidden) {
    return;
  }
  const call = new AbortController();
  let wanted = true;
  hangUp = () => {
    wanted = false;
    call.abort();
  };
  const failure = await listen(call).catch((error) => error);
  if (!wanted) {
    return;
  }
  if (failure?.status === 401) {
    showLocked();
  } else {
    connection.set({ state: "lost", detail: failure instanceof Problem && failure.status ? failure.message : "" });
    const retry = setTimeout(connect, RETRY_MS);
    hangUp = () => clearTimeout(retry);
  }
}

function showLocked() {
  caller.set(null);
  overview.set(null);
  connection.set({ state: "locked" });
}

/** Forgets the key and all that it showed, without needing the server. */
export function lock() {
  hangUp();
  apiKey.forget();
  showLocked();
}

route.follow(() => {
  if (caller.get() && followed !== namedTenant()) {
    connect();
  }
});

document.addEventListener("visibilitychange", () => connection.get().state === "locked" || connect());
