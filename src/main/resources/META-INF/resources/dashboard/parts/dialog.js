import { cell, useCell } from "../core/cell.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/lib.js";
import { reload } from "../core/load.js";
import { Refusal } from "./notice.js";
import { toast } from "./toasts.js";

const opened = cell(null);

export const openDialog = (view, props) => opened.set(html`<${view} key=${{}} ...${props} />`);

// A dialog belongs to the page that opened it.
addEventListener("hashchange", () => opened.set(null));

export function DialogHost() {
  useEffect(() => () => opened.set(null), []);
  return useCell(opened);
}

/**
 * A modal form. `submit(fields, signal)` resolves to the words that report its success, or to nothing if the form is to
 * stay. If it fails, the form says why, with the server's names for things put in the form's own by `words`. Closing the
 * form aborts the signal. Whenever `sendOn` becomes something new, the form is submitted.
 */
export function Dialog({ title, verb, danger, wide, ready = true, words, sendOn, submit, children }) {
  const element = useRef();
  const button = useRef();
  const [closing] = useState(() => new AbortController());
  const [{ busy, error }, setState] = useState({});
  useLayoutEffect(() => {
    element.current.showModal();
    return () => closing.abort();
  }, []);
  useEffect(() => void (sendOn && button.current.form.requestSubmit()), [sendOn]);

  async function onSubmit(event) {
    event.preventDefault();
    if (busy || !ready) {
      return;
    }
    const fields = Object.fromEntries(new FormData(event.target));
    // The fields are about to be disabled. The button never is, or it too would lose the keyboard's focus.
    button.current.focus();
    setState({ busy: true });
    try {
      const report = await submit(fields, closing.signal);
      setState({});
      if (report) {
        toast(report);
        element.current?.close();
      }
    } catch (failure) {
      setState({ error: failure.name === "AbortError" ? null : failure });
    }
    reload();
  }

  return html`
    <dialog ref=${element} class=${wide && "roomy"} aria-labelledby="dialog-title" onClose=${() => element.current && opened.set(null)}>
      <form onSubmit=${onSubmit} onInput=${() => error && setState({})}>
        <h2 id="dialog-title">${title}</h2>
        <fieldset disabled=${busy}>${children}</fieldset>
        ${error && html`<${Refusal} error=${error} words=${words} />`}
        <footer>
          <button type="button" onClick=${() => element.current.close()}>Close</button>
          ${verb && html`<button ref=${button} class=${danger ? "danger" : "primary"} aria-disabled=${busy || !ready}>${verb}</button>`}
        </footer>
      </form>
    </dialog>`;
}
