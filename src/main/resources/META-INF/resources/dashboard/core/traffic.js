// Turns each model's counters into rates per minute, for as long as the page has been watching.
export const KEPT_SECONDS = 300;
const SMOOTHED_SECONDS = 10;
const GAP_SECONDS = 15;
const MINUTE_MS = 60_000;
const HANGING_MS = 15_000;

const histories = new Map();
const nameOf = (provider, model) => JSON.stringify([provider.name, model.model]);

/** Samples of `{ at, requests, tokens, refused, held }`. The rates are null where watching began or began again. */
export const trafficOf = (provider, model) => histories.get(nameOf(provider, model)) ?? [];

/** Whether a limit is a rate, as opposed to an allowance for the hour or the day. */
export const setsPace = (limit) => limit.window <= 2 * MINUTE_MS;

/** The tightest rate, or null if none is known. */
export function limitPerMinute(provider, model, unit) {
  const limits = model.limits
    .filter((limit) => limit.unit === unit && setsPace(limit))
    .map((limit) => (limit.limit * MINUTE_MS) / limit.window);
  const tightest = Math.min(...limits, (unit === "requests" ? provider.rpm : provider.tpm) ?? Infinity);
  return Number.isFinite(tightest) ? tightest : null;
}

function sampleOf(model, at, earlier) {
  const last = earlier.at(-1);
  const sample = { at, counters: model, held: model.hold !== null };
  // The counters start again with the process.
  if (!last || at - last.at > GAP_SECONDS || model.requests < last.counters.requests) {
    return { ...sample, since: at, requests: null, tokens: null, refused: false };
  }
  const base = earlier.find((old) => old.at >= Math.max(last.since, at - SMOOTHED_SECONDS)) ?? last;
  const rate = (unit) => ((model[unit] - base.counters[unit]) * 60) / (at - base.at);
  const refused = model.refusals > last.counters.refusals;
  return { ...sample, since: last.since, requests: rate("requests"), tokens: rate("tokens"), refused };
}

export function record(overview) {
  const at = Date.parse(overview.at) / 1000;
  for (const provider of overview.providers) {
    for (const model of provider.models) {
      const earlier = trafficOf(provider, model).filter((old) => old.at < at && old.at >= at - KEPT_SECONDS);
      histories.set(nameOf(provider, model), [...earlier, sampleOf(model, at, earlier)]);
    }
  }
}

const usualName = ({ aliases = {} }, { model }) =>
  Object.keys(aliases).find((name) => aliases[name] === model) ?? model;

/** Each model at each provider, with the `name` that callers know it by. */
export const modelsOf = (now) =>
  now.providers.flatMap((provider) =>
    provider.models.map((model) => ({ name: usualName(provider, model), provider, model })),
  );

export const isHanging = (model) => model.silentFor >= HANGING_MS;
