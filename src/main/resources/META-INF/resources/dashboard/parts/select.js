import { html } from "../core/lib.js";

/** `choices` are pairs of a value and its name. */
export const Select = ({ label, value, choices, onChoose }) => html`
  <label>
    ${label}
    <select value=${value ?? ""} onChange=${(event) => onChoose(event.target.value)}>
      ${choices.map(([choice, name]) => html`<option key=${choice} value=${choice}>${name}</option>`)}
    </select>
  </label>`;

export const queueChoices = (now) => now.queues.map(({ name }) => [name, name]);
