// A task's input and result, readable where their shape is known and as JSON in any case.
import { count, number } from "../core/format.js";
import { html, useState } from "../core/lib.js";

const SHOWN_CHARACTERS = 6000;
const SHOWN_MESSAGES = 50;

const pretty = (value) => JSON.stringify(value, null, 2);
const listOf = (value) => [value ?? []].flat();

export function Text({ text, code }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > SHOWN_CHARACTERS;
  return html`
    <div class=${code ? "text code" : "text"} dir="auto">${cut ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text}</div>
    ${cut && html`<button onClick=${() => setWhole(true)}>Show all ${number(text.length)} characters</button>`}`;
}

export function RawJson({ value }) {
  const [open, setOpen] = useState(false);
  return html`
    <details onToggle=${(event) => setOpen(event.target.open)}>
      <summary>JSON</summary>
      ${open && html`<${Text} code text=${pretty(value)} />`}
    </details>`;
}

/** Bodies are the caller's and the provider's, so any part may have any shape. */
function textOf(part) {
  const text = part?.text ?? part?.refusal ?? part;
  return typeof text === "string" ? text : pretty(text);
}

function Message({ message }) {
  const parts = [...listOf(message?.content ?? message?.refusal), ...listOf(message?.tool_calls)];
  return html`
    <div class="message">
      ${typeof message?.role === "string" && html`<span class="eyebrow">${message.role}</span>`}
      <${Text} text=${(parts.length ? parts : [message]).map(textOf).join("\n")} />
    </div>`;
}

const Messages = ({ messages }) => html`
  ${messages.slice(0, SHOWN_MESSAGES).map((message) => html`<${Message} message=${message} />`)}
  ${
    messages.length > SHOWN_MESSAGES &&
    html`
    <p class="muted">${number(messages.length - SHOWN_MESSAGES)} more are in the JSON.</p>`
  }`;

export function Input({ input }) {
  const instructions = listOf(input.instructions).map((content) => ({ role: "instructions", content }));
  return html`<${Messages} messages=${[...instructions, ...listOf(input.messages ?? input.input ?? input.text)]} />`;
}

export function Answer({ type, result }) {
  if (type === "pipeline") {
    const outputs = Object.entries(result).map(([step, output]) => ({
      role: step,
      content: typeof output === "string" ? output : JSON.stringify(output),
    }));
    return html`<${Messages} messages=${outputs} />`;
  }
  if (type === "embeddings") {
    const vectors = listOf(result.data);
    const first = vectors[0]?.embedding;
    return html`<p>${count(vectors.length, "vector")}${Array.isArray(first) && ` of ${count(first.length, "dimension")}`}</p>`;
  }
  const messages =
    type === "chat" ? listOf(result.choices).map((choice) => choice?.message ?? null) : listOf(result.output);
  return html`<${Messages} messages=${messages} />`;
}
