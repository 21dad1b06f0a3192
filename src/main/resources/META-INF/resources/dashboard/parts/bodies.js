// A task's input and result, readable where their shape is known and as JSON in any case.
import { count, number } from "../core/format.js";
import { html, useMemo, useState } from "../core/lib.js";
import { answered, asked, pretty } from "../core/messages.js";

const SHOWN_CHARACTERS = 6000;

/** What comes before the last message is kept short, so that the last stays in sight. */
const EARLIER_CHARACTERS = 400;
const LAST_MESSAGES = 4;
const UNFOLDED_AT_ONCE = 100;

export function Text({ text, code, most = SHOWN_CHARACTERS }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > most;
  return html`
    <div class=${code ? "text code" : "text"} dir="auto">${cut ? `${text.slice(0, most)}…` : text}</div>
    ${cut && html`<button class="plain more" onClick=${() => setWhole(true)}>Show all ${number(text.length)} characters</button>`}`;
}

/** Its content is made only when it is opened. */
function Fold({ title, content }) {
  const [open, setOpen] = useState(false);
  return html`<details onToggle=${(event) => setOpen(event.target.open)}><summary>${title}</summary>${open && content()}</details>`;
}

export const RawJson = ({ value }) =>
  html`<${Fold} title="JSON" content=${() => html`<${Text} code text=${pretty(value)} />`} />`;

function Part({ part: { label, text, image, code, folded }, most }) {
  const content = () =>
    image
      ? html`<img src=${image} alt="The image in this message" />`
      : html`<${Text} text=${text} code=${code} most=${label ? EARLIER_CHARACTERS : most} />`;
  return folded
    ? html`<${Fold} title=${label} content=${content} />`
    : html`${label && html`<span class="muted">${label}</span>`}${content()}`;
}

/** The first message and the last few. Those between come on request. */
function Messages({ messages }) {
  const [tail, setTail] = useState(LAST_MESSAGES);
  const hidden = Math.max(0, messages.length - 1 - tail);
  const show = (from, to) =>
    messages.slice(from, to).map(({ role, parts }, index) => {
      const most = from + index < messages.length - 1 ? EARLIER_CHARACTERS : SHOWN_CHARACTERS;
      return html`
        <div key=${from + index} class="message">
          ${role && html`<span class="eyebrow">${role}</span>`}
          ${parts.map((part) => html`<${Part} part=${part} most=${most} />`)}
        </div>`;
    });
  return html`
    ${show(0, 1)}
    ${
      hidden > 0 &&
      html`
      <button onClick=${() => setTail(tail + UNFOLDED_AT_ONCE)}>Show ${count(Math.min(hidden, UNFOLDED_AT_ONCE), "earlier message")}</button>`
    }
    ${show(1 + hidden)}`;
}

export const Input = ({ task }) => html`<${Messages} messages=${useMemo(() => asked(task), [task])} />`;

export function Answer({ task }) {
  const messages = useMemo(() => task.type === "embeddings" || answered(task), [task]);
  if (task.type === "embeddings") {
    const vectors = [task.result.data ?? []].flat();
    const first = vectors[0]?.embedding;
    return html`<p>${count(vectors.length, "vector")}${Array.isArray(first) && ` of ${count(first.length, "dimension")}`}</p>`;
  }
  return html`<${Messages} messages=${messages} />`;
}
