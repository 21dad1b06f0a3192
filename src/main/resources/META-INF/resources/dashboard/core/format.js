const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const number = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const brief = formatter({ maximumSignificantDigits: 2 });

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means all. */
export const percent = (part, whole) => `${whole ? Math.floor((part * 100) / whole) : 0}%`;

/** A code such as `too_large` or `SIMILAR_TO` as words. */
export const plainWords = (code) => code.charAt(0).toUpperCase() + code.slice(1).toLowerCase().replaceAll("_", " ");

export const bytes = (size) => (size < 1e6 ? `${number(Math.ceil(size / 1e3))} kB` : `${(size / 1e6).toFixed(1)} MB`);

export function span(seconds) {
  const whole = Math.round(seconds);
  const pair = (large, largeUnit, small, smallUnit) =>
    `${number(Math.floor(large))} ${largeUnit}${small >= 1 ? ` ${Math.floor(small)} ${smallUnit}` : ""}`;
  if (whole < 60) return `${whole} s`;
  if (whole < 600) return pair(whole / 60, "min", whole % 60, "s");
  if (whole < 3600) return pair(whole / 60, "min", 0);
  if (whole < 86_400) return pair(whole / 3600, "h", (whole % 3600) / 60, "min");
  return pair(whole / 86_400, "d", (whole % 86_400) / 3600, "h");
}

export function duration(ms) {
  if (ms < 1000) return `${number(ms)} ms`;
  return ms < 10_000 ? `${brief(ms / 1000)} s` : span(ms / 1000);
}

export function rate(perSecond, noun) {
  const [amount, unit] = perSecond >= 1 ? [perSecond, "s"] : [perSecond * 60, "min"];
  return `${amount >= 100 ? number(amount) : brief(amount)} ${noun}s/${unit}`;
}

/** A time in the reader's zone, with its date unless that is today. */
export function moment(time, timeStyle = "medium") {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle } : { dateStyle: "medium", timeStyle });
}

const cents = formatter({ style: "currency", currency: "USD" });
const fractions = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 2 });

/** No amount but zero reads as zero, and null reads as unknown. */
export function dollars(amount) {
  if (amount === null || amount === undefined) return "Unknown";
  return amount > 0 && amount < 0.01 ? fractions(amount) : cents(amount);
}

/** A price or a budget, with all the digits that it was given. */
export const exactDollars = formatter({ style: "currency", currency: "USD", maximumFractionDigits: 12 });

/** The cost of a `usage`, which is only a part of the whole if some requests had no price. */
export function costOf({ cost, requestsWithoutCost }) {
  if (!requestsWithoutCost) return dollars(cost);
  return cost ? `${dollars(cost)}+` : "Unknown";
}

/** For a place with no heading that says what it is. */
export const costInWords = (usage) => costOf(usage).replace("Unknown", "cost unknown");

export const tokensOf = (usage) => usage.inputTokens + usage.outputTokens;
