import { credentials, Problem } from "./api.js";
import { withQuery } from "./router.js";

/** A browser refuses to read a file that has changed since it was chosen, and reports that as a network failure. */
async function requireReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw Object.assign(new Error(`${file.name} has changed since you chose it. Choose it again.`), { stale: true });
  }
}

/** Sends a file as a call's body. It uses XMLHttpRequest because fetch does not report an upload's progress. */
export async function upload(method, path, file, query, { onProgress, signal } = {}) {
  await requireReadable(file);
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open(method, withQuery(`api/${path}`, query));
    Object.entries({ ...credentials(), "Content-Type": "application/octet-stream" }).forEach(([name, value]) =>
      call.setRequestHeader(name, value),
    );
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress?.(event.loaded);
    call.onloadend = () =>
      call.status >= 200 && call.status < 300
        ? resolve(call.response)
        : reject(new Problem(call.status, call.response));
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
