import { cell, useCell } from "./cell.js";
import { useEffect, useState } from "./lib.js";

/** A slow read is repeated less often, so that watching never costs the server much. */
const REST_PER_WORK = 10;
const LONGEST_REST_MS = 10_000;

const changes = cell(0);

/** Makes every view read its data again at once. */
export const reload = () => changes.set(changes.get() + 1);

/** Keeps what `read(signal)` resolves to fresh. It starts over, with no data, when `subject` changes. */
export function useLoad(subject, read, everyMs = 1500) {
  const identity = JSON.stringify(subject);
  const [loaded, setLoaded] = useState({});
  useEffect(() => {
    const call = new AbortController();
    let timer;
    async function refresh() {
      const began = performance.now();
      if (!document.hidden) {
        const outcome = await read(call.signal).then(
          (data) => ({ data, error: null }),
          (error) => (error.status === 404 ? { data: null, error } : { error }),
        );
        if (call.signal.aborted) {
          return;
        }
        setLoaded((before) => ({ ...(before.identity === identity && before), identity, ...outcome }));
      }
      const rest = (performance.now() - began) * REST_PER_WORK;
      timer = setTimeout(refresh, Math.min(Math.max(everyMs, rest), LONGEST_REST_MS));
    }
    refresh();
    return () => {
      call.abort();
      clearTimeout(timer);
    };
  }, [identity, useCell(changes)]);
  return loaded.identity === identity ? loaded : {};
}
