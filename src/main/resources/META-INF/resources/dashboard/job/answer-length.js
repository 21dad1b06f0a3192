// The cap on a step's answers. Without one, each request reserves the model's longest answer of every budget.
import { number } from "../core/format.js";
import { html } from "../core/lib.js";
import { Select } from "../parts/fields.js";

const CAPS = [200, 1000, 4000, 16_000];
const WORDS_PER_TOKEN = 0.75;

/** OpenAI's reasoning models refuse `max_tokens`, and some other servers know nothing else. */
const REASONING_MODEL = /(^|\/)(o\d|gpt-[5-9])/;

export const capOf = ({ params }) => params?.max_completion_tokens ?? params?.max_tokens;

/** The step with this cap, or none, in the field that its model takes. */
export function withCap(source, cap) {
  const { max_tokens, max_completion_tokens, ...params } = source.params ?? {};
  if (cap) {
    params[REASONING_MODEL.test(source.model) ? "max_completion_tokens" : "max_tokens"] = cap;
  }
  return { ...source, params: Object.keys(params).length > 0 ? params : undefined };
}

export function AnswerLength({ source, onChange }) {
  const cap = capOf(source);
  const caps = [...new Set([...CAPS, cap ?? CAPS[0]])].sort((a, b) => a - b);
  const choices = caps.map((each) => [each, `${number(each)} tokens, about ${number(each * WORDS_PER_TOKEN)} words`]);
  return html`
    <${Select} label="Longest answer" value=${cap} choices=${[["", "No limit"], ...choices]}
      onChoose=${(chosen) => onChange(withCap(source, Number(chosen)))} />
    ${cap > 0 && html`<p class="muted small">A model's thinking counts too. A row whose answer is cut off fails, and is paid for.</p>`}`;
}
