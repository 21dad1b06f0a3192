// A control may be replaced at any moment, by what it did or by news from the server.

/** When the focused control goes, the keyboard goes on from what held it, and not from the top of the page. */
export function keepFocus() {
  let path = [];
  addEventListener("focusin", (event) => {
    path = event.target.closest("dialog") ? path : event.composedPath().filter((node) => node instanceof HTMLElement);
  });
  new MutationObserver(() => {
    const [control] = path;
    const gone = control && (!control.isConnected || control.disabled);
    if (gone && document.activeElement === document.body && !document.querySelector("dialog[open]")) {
      const holder =
        path.slice(1).find((node) => node.isConnected && node.closest("main")) ?? document.querySelector("main");
      holder.tabIndex = -1;
      holder.focus({ preventScroll: true });
    }
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled", "open"] });
}

/** The second half of a double click must not press what has taken the first one's place. */
export function guardDoubleClicks() {
  let first;
  function guard(event) {
    const pressed = event.target.closest("button, a")?.textContent;
    if (event.detail <= 1) {
      first = pressed;
    } else if (pressed && pressed !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  addEventListener("click", guard, { capture: true });
}
