// Turns the bodies of every dialect into messages of `{ role, parts }`. A part has a `text` or an `image`, and a
// `label` if it is no plain text; one that is `folded` starts out of sight. Bodies are the caller's and the provider's,
// so anything in them may have any shape.
import { bytes, plainWords } from "./format.js";

const INLINE_IMAGE = /^data:image\/(png|jpeg|gif|webp);base64,/;
const LONG_BASE64 = /[A-Za-z0-9+/_-]{400,}=*/g;

const listOf = (value) => [value ?? []].flat();

export const pretty = (value) => JSON.stringify(value, null, 2);

const textOf = (value) =>
  (typeof value === "string" ? value : (pretty(value) ?? "")).replace(
    LONG_BASE64,
    (data) => `[${bytes(data.length)} of data]`,
  );

function imageOf({ image_url: link, source, result, file_id: file }) {
  const inline = source?.data
    ? `data:${source.media_type};base64,${source.data}`
    : result && `data:image/png;base64,${result}`;
  const address = String(inline || (link?.url ?? link ?? source?.url ?? file ?? source?.file_id ?? ""));
  // An image elsewhere is not fetched, since that would tell its host who is looking.
  return INLINE_IMAGE.test(address) ? { label: "Image", image: address } : { label: "Image", text: textOf(address) };
}

const within = (content) =>
  listOf(content)
    .map((part) => textOf(part?.text ?? part))
    .join("\n");

function partOf(part) {
  const type = typeof part?.type === "string" ? part.type : "";
  const text = typeof part === "string" ? part : (part?.text ?? part?.refusal);
  if (/reasoning|thinking/.test(type)) {
    const thoughts = within([part.thinking, part.summary, part.content, text].flat().filter(Boolean));
    return { label: "Reasoning", text: thoughts || "The provider does not show it.", folded: true };
  }
  if (typeof text === "string") return { text };
  if (type.includes("image")) return imageOf(part);
  if (/(_output|_result)$/.test(type))
    return { label: "Tool result", text: within(part.output ?? part.content), folded: true };
  const call = part?.function ?? (/(_call|tool_use)$/.test(type) ? part : null);
  if (call?.name) return { label: `Calls ${call.name}`, text: textOf(call.arguments ?? call.input), code: true };
  return type ? { label: plainWords(type), text: textOf(part), code: true, folded: true } : { text: textOf(part) };
}

function messageOf(item) {
  if (typeof item?.role !== "string") {
    return { parts: [partOf(item)] };
  }
  const thinking = item.reasoning_content ?? item.reasoning;
  const parts = [
    ...(thinking ? [{ type: "thinking", thinking }] : []),
    ...(item.role === "tool" ? [{ type: "tool_result", content: item.content }] : listOf(item.content ?? item.refusal)),
    ...listOf(item.tool_calls),
  ];
  return { role: item.role, parts: parts.map(partOf) };
}

const fieldsOf = (object) =>
  Object.entries(object ?? {}).map(([role, value]) => ({
    role,
    parts: [{ text: typeof value === "string" ? value : JSON.stringify(value) }],
  }));

export function asked({ type, input }) {
  if (type === "pipeline" || type === "job") {
    return fieldsOf(input.row);
  }
  const instructions = input.instructions ?? input.system;
  const opening = instructions ? [{ role: "instructions", content: instructions }] : [];
  return [...opening, ...listOf(input.messages ?? input.input ?? input.text)].map(messageOf);
}

export function answered({ type, result }) {
  if (type === "pipeline" || type === "job") {
    return fieldsOf(result);
  }
  const items = result.choices
    ? listOf(result.choices).map((choice) => choice?.message)
    : listOf(result.output ?? result);
  return items.map(messageOf);
}
