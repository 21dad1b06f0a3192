import { authorization, Problem, withQuery } from "./api.js";

/** Sends tasks to the bulk route. It uses XMLHttpRequest because fetch does not report an upload's progress. */
export function upload(file, query, { onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", withQuery("api/tasks/bulk", query));
    Object.entries({ ...authorization(), "Content-Type": "application/x-ndjson" }).forEach(([name, value]) =>
      call.setRequestHeader(name, value),
    );
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress?.(event.loaded);
    call.onloadend = () =>
      call.status === 202 ? resolve(call.response) : reject(new Problem(call.status, call.response));
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}

/** The lines that hold something, counted a piece at a time. Null for a JSON array, whose lines are not its tasks. */
export async function countLines(file, signal) {
  const reader = file.stream().pipeThrough(new TextDecoderStream(), { signal }).getReader();
  let lines = 0;
  let counted = false;
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    if (lines === 0 && piece.value.trimStart().startsWith("[")) {
      await reader.cancel();
      return null;
    }
    piece.value.split("\n").forEach((part, index) => {
      counted &&= index === 0;
      if (!counted && part.trim()) {
        counted = true;
        lines++;
      }
    });
  }
  return lines;
}
