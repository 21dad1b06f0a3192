// Looks through a file before it is sent, a piece at a time. Whether its tasks are valid is the server's to say.
const IDS = ["id", "custom_id"];
const REQUEST_FIELDS = ["body", "messages", "input", "custom_id", "model", "request", "modelInput"];
const LONGEST_FIELD = 12;

async function encodingOf(file) {
  const mark = new Uint8Array(await file.slice(0, 2).arrayBuffer()).join();
  return { "255,254": "utf-16le", "254,255": "utf-16be" }[mark] ?? "utf-8";
}

/** Counts the outermost objects of JSON, however they are spread over lines, and notes the names of their fields. */
class Scanner {
  objects = 0;
  withId = 0;
  hasRequests = false;
  hash = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #text = "";
  #lastWithId = 0;

  read(piece) {
    for (let at = 0; at < piece.length; at++) {
      this.hash = (Math.imul(this.hash, 31) + piece.charCodeAt(at)) | 0;
      this.#inString ? this.#readText(piece[at]) : this.#readSign(piece[at]);
    }
  }

  #readText(sign) {
    this.#inString = sign !== "\n" && (sign !== '"' || this.#escaped);
    this.#escaped = sign === "\\" && !this.#escaped;
    if (this.#inString && this.#text.length < LONGEST_FIELD) {
      this.#text += sign;
    }
  }

  #readSign(sign) {
    if (sign === '"') {
      this.#inString = true;
      this.#text = "";
    } else if (sign === "{") {
      this.objects += this.#depth++ === 0 ? 1 : 0;
    } else if (sign === "}") {
      this.#depth = Math.max(0, this.#depth - 1);
    } else if (sign === ":" && this.#depth === 1) {
      this.hasRequests ||= REQUEST_FIELDS.includes(this.#text);
      if (IDS.includes(this.#text) && this.#lastWithId < this.objects) {
        this.#lastWithId = this.objects;
        this.withId++;
      }
    }
  }
}

/** Resolves to `{ table: true }`, or to the `tasks`, how many are `withoutId`, and a `fingerprint` of the content. */
export async function survey(file, signal) {
  const decoder = new TextDecoderStream(await encodingOf(file));
  const reader = file.stream().pipeThrough(decoder, { signal }).getReader();
  const scanner = new Scanner();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    if (scanner.objects === 0 && /^\s*[^\s{[]/.test(piece.value)) {
      await reader.cancel();
      return { table: true };
    }
    scanner.read(piece.value);
  }
  const { objects, withId, hasRequests, hash } = scanner;
  return objects > 0 && !hasRequests
    ? { table: true }
    : { tasks: objects, withoutId: objects - withId, fingerprint: `${file.size} ${hash}` };
}
