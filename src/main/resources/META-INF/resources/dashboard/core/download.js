import { request } from "./api.js";

const LINK_LIFE_MS = 60_000;

async function saveWhole(stream, name) {
  const href = URL.createObjectURL(await new Response(stream).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
}

/**
 * Saves what a route exports. A link cannot carry the key, so the export is fetched: straight into a file
 * where the browser lets a page write one, and otherwise into the browser's own storage first. Neither way saves an
 * export that was cut off.
 */
export async function download({ path, query, headers }, name, { onProgress, signal }) {
  const file = await globalThis.showSaveFilePicker?.({ suggestedName: name });
  const response = await request(path, { query, headers, signal });
  let received = 0;
  const meter = new TransformStream({
    transform(piece, next) {
      received += piece.length;
      onProgress(received);
      next.enqueue(piece);
    },
  });
  const stream = response.body.pipeThrough(meter);
  await (file ? stream.pipeTo(await file.createWritable()) : saveWhole(stream, name));
}
