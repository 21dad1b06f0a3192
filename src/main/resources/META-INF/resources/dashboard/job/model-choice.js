import { get, request } from "../core/api.js";
import { exactDollars } from "../core/format.js";
import { html, useEffect, useState } from "../core/lib.js";
import { isOperator } from "../core/roles.js";
import { modelsOf } from "../core/traffic.js";
import { Select } from "../parts/fields.js";

/** No model's name can hold it. */
const OTHER = "\n";
const NO_CHAT = /embed|whisper|tts|transcribe|realtime|dall-e|image|moderation|rerank/i;

const items = (list, field) => list.then((answer) => answer[field]).catch(() => []);

/** The providers are asked once for each visit to a job, since that is a request to each of them. */
export function useModels(now) {
  const [{ listed = [], prices = [] }, setKnown] = useState({});
  useEffect(() => {
    const asked = request("../v1/models").then((response) => response.json());
    Promise.all([items(asked, "data"), isOperator() ? items(get("prices"), "items") : []]).then(([listed, prices]) =>
      setKnown({ listed, prices }),
    );
  }, []);
  const names = new Set([...listed.map(({ id }) => id), ...modelsOf(now).map(({ name }) => name)]);
  return [...names].sort().map((name) => ({ name, price: prices.find(({ model }) => model === name) }));
}

const nameWithPrice = ({ name, price }) =>
  price?.output
    ? `${name} (${exactDollars(price.input)} in, ${exactDollars(price.output)} out, a million tokens)`
    : name;

export function ModelChoice({ models, embeds, value, onChoose }) {
  const [typing, setTyping] = useState(false);
  const fitting = models.filter(({ name }) => (embeds ? /embed/i.test(name) : !NO_CHAT.test(name)));
  const unlisted = typing || (value !== "" && !fitting.some(({ name }) => name === value));
  function choose(chosen) {
    setTyping(chosen === OTHER);
    onChoose(chosen === OTHER ? "" : chosen);
  }
  const choices = [
    ["", "Choose…"],
    ...fitting.map((model) => [model.name, nameWithPrice(model)]),
    [OTHER, "Another, by its name…"],
  ];
  return html`
    <${Select} label="Model" value=${unlisted ? OTHER : value} choices=${choices} onChoose=${choose} />
    ${
      unlisted &&
      html`
      <label>
        Its name
        <input value=${value} onFocus=${() => setTyping(true)} onInput=${(event) => onChoose(event.target.value.trim())} />
      </label>`
    }`;
}
