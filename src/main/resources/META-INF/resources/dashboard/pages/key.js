import { apiKey } from "../core/api.js";
import { html, useLayoutEffect, useRef, useState } from "../core/lib.js";
import { connect } from "../core/live.js";
import { Brand } from "../parts/header.js";
import { useTitle } from "../parts/heading.js";
import { Notice } from "../parts/notice.js";

export function KeyPage() {
  const field = useRef();
  const [checking, setChecking] = useState(false);
  useTitle("Locked");
  useLayoutEffect(() => field.current.focus(), []);

  async function onSubmit(event) {
    event.preventDefault();
    apiKey.set(field.current.value.trim());
    setChecking(true);
    await connect();
    setChecking(false);
  }

  return html`
    <main>
      <form class="card gate" onSubmit=${onSubmit}>
        <h1 class="brand"><${Brand} /></h1>
        <label>
          API key
          <input ref=${field} type="password" required pattern="[ -~]+" title="ASCII characters only" autocomplete="off" />
        </label>
        ${apiKey.get() && !checking && html`<${Notice} tone="bad" title="That key was not accepted." />`}
        <button class="primary">Unlock</button>
        <p class="muted">Your team's key, or one from <code>SLUICE_API_KEYS</code> without its name. It is kept for this tab only.</p>
      </form>
    </main>`;
}
