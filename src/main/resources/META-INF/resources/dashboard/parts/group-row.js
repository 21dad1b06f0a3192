import { html } from "../core/lib.js";
import { link } from "../core/router.js";
import { Activity, Bar, Figures } from "./progress.js";

/** `progress` is a snapshot or, for a group that is not followed live, its counts alone. */
export const GroupRow = ({ group, queue, queues = [queue], progress }) => html`
  <li class="row">
    <div class="line">
      <span class="clipped">
        <a class="name" href=${link("tasks", { group })}>${group}</a> <span class="muted">in ${queues.join(", ")}</span>
      </span>
      <span class="push" />
      ${(progress.active === 0 || "waiting" in progress) && html`<${Activity} progress=${progress} />`}
    </div>
    <${Bar} counts=${progress} label=${group} />
    <${Figures} progress=${progress} />
  </li>`;

export const groupKey = ({ group, queue }) => JSON.stringify([group, queue]);
