import { cell, useCell } from "../core/cell.js";
import { html, useLayoutEffect, useRef, useState } from "../core/lib.js";
import { reload } from "../core/load.js";
import { toast } from "./toasts.js";

const FAULTS_SHOWN = 20;

const opened = cell(null);

export const openDialog = (view, props) => opened.set(html`<${view} key=${{}} ...${props} />`);

export const DialogHost = () => useCell(opened);

const Failure = ({ error }) => html`
  <div class="notice bad" role="alert">
    <div>
      <strong>${error.message}</strong>
      ${
        error.faults?.length > 1 &&
        html`
        <ul>
          ${error.faults.slice(1, FAULTS_SHOWN).map(
            (fault) => html`
            <li>${fault.line && `Line ${fault.line}: `}${fault.detail}</li>`,
          )}
        </ul>`
      }
    </div>
  </div>`;

/**
 * A modal form. `submit(fields, signal)` resolves to the words that report its success; if it fails, the form stays
 * open and says why. Closing the form aborts the signal.
 */
export function Dialog({ title, verb, danger, ready = true, submit, children }) {
  const element = useRef();
  const [closing] = useState(() => new AbortController());
  const [{ busy, error }, setState] = useState({});
  useLayoutEffect(() => element.current.showModal(), []);

  async function onSubmit(event) {
    event.preventDefault();
    // The button stays enabled, or it would lose the keyboard's focus.
    if (busy) {
      return;
    }
    const fields = Object.fromEntries(new FormData(event.target));
    setState({ busy: true });
    try {
      toast(await submit(fields, closing.signal));
      element.current?.close();
    } catch (failure) {
      setState({ error: failure.name === "AbortError" ? null : failure });
    }
    reload();
  }

  function onClose() {
    closing.abort();
    opened.set(null);
  }

  return html`
    <dialog ref=${element} aria-labelledby="dialog-title" onClose=${onClose}>
      <form onSubmit=${onSubmit} onInput=${() => error && setState({})}>
        <h2 id="dialog-title">${title}</h2>
        <fieldset disabled=${busy}>${children}</fieldset>
        ${error && html`<${Failure} error=${error} />`}
        <footer>
          <button type="button" onClick=${() => element.current.close()}>Close</button>
          <button class=${danger ? "danger" : "primary"} disabled=${!ready} aria-disabled=${busy}>${verb}</button>
        </footer>
      </form>
    </dialog>`;
}
