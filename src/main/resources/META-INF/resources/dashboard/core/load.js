import { cell, useCell } from "./cell.js";
import { useEffect, useState } from "./lib.js";

/** A slow read is repeated less often, so that watching never costs the server much. */
const REST_PER_WORK = 10;
const LONGEST_REST_MS = 10_000;
const RETRY_MS = 1500;

/** As `everyMs`: for what is read again only when its subject changes, or the page itself has changed something. */
export const ONCE = Infinity;

const changes = cell(0);

/** Makes every view read its data again at once. */
export const reload = () => changes.set(changes.get() + 1);

/**
 * Keeps what `read(signal)` resolves to fresh. It starts over when `subject` changes: after `delayMs`, and with no data
 * unless it is to `keep` the old, which is then `stale`.
 */
export function useLoad(subject, read, { everyMs = 1500, delayMs = 0, keep = false } = {}) {
  const identity = JSON.stringify(subject);
  const [loaded, setLoaded] = useState({});
  useEffect(() => {
    const call = new AbortController();
    let timer = setTimeout(refresh, delayMs);
    async function refresh() {
      const began = performance.now();
      let settled = false;
      if (!document.hidden) {
        const outcome = await read(call.signal).then(
          (data) => ({ data, error: null }),
          (error) => (error.status === 404 ? { data: null, error } : { error }),
        );
        if (call.signal.aborted) {
          return;
        }
        setLoaded((before) => ({ ...(before.identity === identity && before), identity, ...outcome }));
        settled = !outcome.error || (outcome.error.status >= 400 && outcome.error.status < 500);
      }
      const rest = Math.min((performance.now() - began) * REST_PER_WORK, LONGEST_REST_MS);
      if (everyMs !== ONCE) {
        timer = setTimeout(refresh, Math.max(everyMs, rest));
      } else if (!settled) {
        timer = setTimeout(refresh, Math.max(RETRY_MS, rest));
      }
    }
    return () => {
      call.abort();
      clearTimeout(timer);
    };
  }, [identity, useCell(changes)]);
  return loaded.identity === identity ? loaded : keep ? { ...loaded, stale: true } : {};
}
