/** JSON that this browser keeps across visits. Where it may not, or has no room, nothing is kept. */
export const stored = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(`sluice.${name}`));
    } catch {
      return null;
    }
  },

  /** Null removes it. */
  set(name, value) {
    try {
      value === null
        ? localStorage.removeItem(`sluice.${name}`)
        : localStorage.setItem(`sluice.${name}`, JSON.stringify(value));
    } catch {
      // The page works without.
    }
  },
};
