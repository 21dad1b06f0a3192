// Brings the reader back to where they were, after Back or a reload. The browser cannot: it restores a position at
// once, while the page is still empty.
const SETTLED_MS = 200;

let wanted = null;
let saving;

function restore() {
  if (wanted) {
    scrollTo(0, wanted.top);
    const followed = [...document.querySelectorAll("main a")].find((link) => link.href === wanted.followed);
    followed?.focus({ preventScroll: true });
    // The rows above it may have changed meanwhile.
    followed?.scrollIntoView({ block: "nearest" });
  }
}

function save(followed) {
  clearTimeout(saving);
  if (!wanted) {
    history.replaceState({ top: scrollY, followed }, "");
  }
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(save, SETTLED_MS);
}

function arrive() {
  wanted = history.state;
  saveSoon();
  restore();
}

export function keepPlaces() {
  history.scrollRestoration = "manual";
  arrive();
  addEventListener("hashchange", arrive);
  new ResizeObserver(restore).observe(document.body);
  for (const input of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    addEventListener(input, () => (wanted = null), { capture: true, passive: true });
  }
  addEventListener("click", (event) => save(event.target.closest("a")?.href), { capture: true });
  addEventListener("scroll", saveSoon);
}

/** Whether the reader has been at this point of the history before. */
export const returning = () => wanted !== null;
