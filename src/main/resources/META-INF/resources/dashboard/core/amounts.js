// Numbers as people type them. What could be read in two ways is refused.
const FORM = /^\$?\s*(\d{1,3}(?:[, ]\d{3})+|\d*)(\.\d+)?\s*([kmb]?)$/i;
const EXPONENTS = { "": 0, k: 3, m: 6, b: 9 };

/** `2M`, `2,000,000` or `$0.50` as a number, and a blank as null. A complaint names the field by its `label`. */
export function amountOf(label, typed, { whole = false } = {}) {
  if (typed.trim() === "") {
    return null;
  }
  const [, units = "", fraction = "", suffix = ""] = typed.trim().match(FORM) ?? [];
  const amount = Number(`${units.replace(/\D/g, "")}${fraction}e${EXPONENTS[suffix.toLowerCase()]}`);
  if (Number.isNaN(amount) || /^0\d*[, ]/.test(units) || (whole && !Number.isInteger(amount))) {
    throw new Error(
      `${label} must be a ${whole ? "whole number, such as 2,000 or 2M" : "number, such as 20 or 0.50"}.`,
    );
  }
  return amount;
}
