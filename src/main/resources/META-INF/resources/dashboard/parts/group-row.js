import { costInWords } from "../core/format.js";
import { html } from "../core/lib.js";
import { groupLink, jobOf } from "../core/jobs.js";
import { foreign } from "../core/roles.js";
import { Activity, Bar, Figures } from "./progress.js";

export const GroupRow = ({ group, tenant, queues, progress }) => html`
  <li class="row" aria-label="Group ${group}">
    <div class="line wrapped">
      <span class="push">
        <a class="name" href=${groupLink(group, tenant)}>${jobOf(group) ?? group}</a>
        <span class="muted">
          ${jobOf(group) && " job"} in ${queues.join(" and ")}${foreign(tenant) && `, of ${tenant}`}
          ${progress.usage && ` · ${costInWords(progress.usage)}`}
        </span>
      </span>
      <${Activity} progress=${progress} />
    </div>
    <${Bar} counts=${progress} label=${group} />
    <${Figures} progress=${progress} noun=${jobOf(group) ? "row" : "task"} />
  </li>`;

export const GroupRows = ({ groups }) => html`
  <ul>${groups.map((group) => html`<${GroupRow} key=${JSON.stringify([group.tenant, group.group])} ...${group} />`)}</ul>`;
