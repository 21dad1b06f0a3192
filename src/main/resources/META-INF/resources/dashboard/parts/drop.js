import { bytes, percent } from "../core/format.js";
import { html, useEffect, useRef, useState } from "../core/lib.js";

/** Takes a file that is chosen, or dropped anywhere in the window. */
export function Drop({ title, file, onFile, children }) {
  const field = useRef();
  const [over, setOver] = useState(false);
  useEffect(() => {
    const mine = (event) =>
      event.dataTransfer.types.includes("Files") &&
      field.current.closest("dialog") === document.querySelector("dialog[open]");
    function onDrag(event) {
      if (mine(event)) {
        event.preventDefault();
        setOver(event.type === "dragover");
        if (event.type === "drop" && !field.current.matches(":disabled")) {
          take(event.dataTransfer.files[0]);
        }
      }
    }
    const done = new AbortController();
    ["dragover", "dragleave", "drop"].forEach((type) => addEventListener(type, onDrag, { signal: done.signal }));
    return () => done.abort();
  }, [onFile]);

  function onChange({ target }) {
    const [chosen] = target.files;
    // Choosing the same file again, once it is corrected, would otherwise be no change.
    target.value = "";
    take(chosen);
  }

  function take(chosen) {
    if (chosen) {
      // A drop is an input to the form too, and ends its complaint about the file before.
      field.current.dispatchEvent(new Event("input", { bubbles: true }));
      onFile(chosen);
    }
  }

  return html`
    <label class="drop ${over ? "over" : ""}">
      <input ref=${field} type="file" class="unseen" onChange=${onChange} />
      <b>${file ? file.name : title}</b>
      <span>${file ? `${bytes(file.size)} · Choose another file, or this one again` : children}</span>
    </label>`;
}

/** How far a file has got, while `sent` is not null. */
export const Sending = ({ file, sent }) =>
  sent !== null &&
  html`
    <label>
      ${sent < file.size ? `Sent ${percent(sent, file.size)} of ${bytes(file.size)}` : "Checking and saving. Closing this may not stop it."}
      <progress max=${file.size} value=${sent} />
    </label>`;
