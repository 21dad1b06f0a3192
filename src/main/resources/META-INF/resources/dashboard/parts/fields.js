import { html } from "../core/lib.js";
import { caller } from "../core/roles.js";

/** `choices` are pairs of a value and its name. With a `name` in place of `onChoose`, its form reads it. */
export const Select = ({ label, name, value, choices, onChoose }) => html`
  <label>
    ${label}
    <select name=${name} value=${onChoose && (value ?? "")} onChange=${(event) => onChoose?.(event.target.value)}>
      ${choices.map(
        ([choice, words]) => html`
        <option key=${choice} value=${choice} defaultSelected=${choice === value}>${words}</option>`,
      )}
    </select>
  </label>`;

/** Text that its form reads by `name`. */
export const Field = ({ label, value, ...rest }) => html`
  <label>${label}<input defaultValue=${value ?? ""} autocomplete="off" ...${rest} /></label>`;

export const Check = ({ label, ...rest }) =>
  html`<label class="check"><input type="checkbox" ...${rest} />${label}</label>`;

/** Text that is given, trimmed, once it is entered. Its `suggestions` come up while it is typed. */
export function Filter({ label, value = "", suggestions = [], onEnter, ...rest }) {
  const list = `suggested-${label.replaceAll(" ", "-")}`;
  const enter = (event) => onEnter(event.target.value.trim());
  return html`
    <label>
      ${label}
      <input type="search" defaultValue=${value} ref=${(field) => show(field, value)} list=${list} autocomplete="off"
        onChange=${enter} onsearch=${enter} ...${rest} />
      <datalist id=${list}>${suggestions.map((text) => html`<option key=${text} value=${text} />`)}</datalist>
    </label>`;
}

/** Follows a value that has changed elsewhere, as by Back, and otherwise leaves what is being typed alone. */
function show(field, value) {
  if (field && field.dataset.shown !== value) {
    field.dataset.shown = field.value = value;
  }
}

/** A tenant is not told of the queues, beyond those that it is confined to. */
export function queueChoices(now) {
  const names = now.queues.length > 0 ? now.queues.map(({ name }) => name) : caller.get()?.queues;
  return (names ?? ["bulk", "default"]).map((name) => [name, name]);
}
