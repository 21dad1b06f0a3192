// A job's steps as the form edits them. A draft step is `{ source, fields }`: the step's own JSON, which the form only
// patches so that it loses nothing, and the answer's fields as they are typed. Those are null for a schema that says
// more than the form can.
export const KINDS = [
  ["text", "Text", { type: "string" }],
  ["choice", "One of…", { type: "string" }],
  ["truth", "Yes or no", { type: "boolean" }],
  ["number", "Number", { type: "number" }],
  ["whole", "Whole number", { type: "integer" }],
  ["list", "List of texts", { type: "array", items: { type: "string" } }],
];

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const keyOf = (name) => name.trim().toLowerCase();

/** Whichever of its three kinds of template the step has. */
export const templateOf = (source) => ["embed", "split"].find((name) => typeof source[name] === "string") ?? "prompt";

const choicesOf = (field) => [
  ...new Set(
    field.detail
      .split(/[,，、]/)
      .map((choice) => choice.trim())
      .filter(Boolean),
  ),
];

function propertyOf(field) {
  const [, , type] = KINDS.find(([kind]) => kind === field.kind);
  const detail =
    field.kind === "choice" ? { enum: choicesOf(field) } : field.detail.trim() && { description: field.detail.trim() };
  return { ...type, ...detail };
}

function fieldOf([name, property]) {
  if (Array.isArray(property.enum)) {
    return { name, kind: "choice", detail: property.enum.join(", ") };
  }
  const [kind] = KINDS.find(([, , { type }]) => type === property.type) ?? KINDS[0];
  return { name, kind, detail: property.description ?? "" };
}

function fieldsOf(schema) {
  if (!schema) {
    return [];
  }
  const { type, properties = {}, required = [], additionalProperties, ...rest } = schema;
  const fields = Object.entries(properties).map(fieldOf);
  const expressed = (field) =>
    required.includes(field.name) &&
    Object.entries(properties[field.name]).every(([keyword, value]) => same(value, propertyOf(field)[keyword]));
  const plain = type === "object" && !additionalProperties && same(rest, {});
  return plain && fields.length > 0 && fields.every(expressed) ? fields : null;
}

/** A field counts once it has a name. */
const named = (fields) => (fields ?? []).filter((field) => field.name.trim());

export function withFields({ source }, fields) {
  const properties = named(fields).map((field) => [field.name.trim(), propertyOf(field)]);
  const schema = {
    type: "object",
    required: properties.map(([name]) => name),
    properties: Object.fromEntries(properties),
  };
  return { source: { ...source, schema: properties.length > 0 ? schema : undefined }, fields };
}

export const draftOf = (steps) => steps.map((source) => ({ source, fields: fieldsOf(source.schema) }));

export const stepsOf = (draft) => draft.map((step) => step.source);

export const differs = (draft, steps) => !same(stepsOf(draft), steps);

/** It is named so that it clashes with no column and no other step. */
export function newStep(columns, draft, model) {
  const taken = new Set([...columns, ...draft.map((step) => step.source.name)].map(keyOf));
  let name = "answer";
  for (let number = 2; taken.has(name); number++) {
    name = `answer ${number}`;
  }
  return { source: { name, model, prompt: "" }, fields: [] };
}

/** The tag that stands for a column or an output. */
export const tagOf = (name) => (/^[#^/!&>={<$]/.test(name) ? `{{&${name}}}` : `{{${name}}}`);

/** Each output as its name and the way to read it from a row's `outputs`. */
export function outputsOf({ name, schema, forEach }) {
  const fields = forEach ? [] : Object.keys(schema?.properties ?? {});
  return fields.length === 0
    ? [{ name, read: (outputs) => outputs[name] }]
    : fields.map((field) => ({ name: `${name}.${field}`, read: (outputs) => outputs[name]?.[field] }));
}

/** What the person has yet to do before the server can be asked, or nothing. */
export function missing(draft) {
  for (const { source, fields } of draft) {
    const of = draft.length > 1 ? ` for ${source.name}` : "";
    const names = named(fields).map((field) => keyOf(field.name));
    const twice = names.find((name, index) => names.indexOf(name) < index);
    const open = named(fields).find((field) => field.kind === "choice" && choicesOf(field).length === 0);
    if (!source[templateOf(source)].trim()) return `Write a prompt${of}.`;
    if (source.model === "") return `Choose a model${of}.`;
    if (twice) return `Two fields are named ${twice}.`;
    if (open) return `List the choices for ${open.name}.`;
  }
}

const LABELS = {
  prompt: "The prompt",
  system: "The instructions",
  name: "The name",
  model: "The model",
  schema: "The fields",
};

/** The form's words for the server's. */
export const STEP_WORDS = [
  [
    /^steps\[(\d+)]\.(prompt|system|name|model|schema)\b/,
    (_, index, part) => `${LABELS[part]} of step ${Number(index) + 1}`,
  ],
  [/^steps\[(\d+)]/, (_, index) => `Step ${Number(index) + 1}`],
  ["is not a valid Mustache template:", "has a {{tag}} that cannot be read:"],
];
