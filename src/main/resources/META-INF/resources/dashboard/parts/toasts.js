import { cell, useCell } from "../core/cell.js";
import { html } from "../core/lib.js";
import { reload } from "../core/load.js";

const SHOWN_MS = 6000;

const toasts = cell([]);

export function toast(text, tone = "good") {
  const added = { text, tone };
  toasts.set([...toasts.get().slice(-2), added]);
  setTimeout(() => toasts.set(toasts.get().filter((other) => other !== added)), SHOWN_MS);
}

/** Makes a change, and reports the words that it resolves to or why it failed. */
export async function act(change) {
  try {
    toast(await change());
  } catch (error) {
    toast(error.message, "bad");
  }
  reload();
}

export const Toasts = () => html`
  <div class="toasts" aria-live="polite">
    ${useCell(toasts).map((shown) => html`<p key=${shown} class="dot ${shown.tone}">${shown.text}</p>`)}
  </div>`;
