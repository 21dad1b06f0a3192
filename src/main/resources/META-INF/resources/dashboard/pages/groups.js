import { get } from "../core/api.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { refine } from "../core/router.js";
import { queueChoices, Select } from "../parts/fields.js";
import { GroupRows } from "../parts/group-row.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { cursorOf, Pager, Search } from "../parts/pager.js";
import { Empty } from "../parts/table.js";

const HAVING = [
  ["", "All"],
  ["active", "Unfinished"],
  ["failed", "With failures"],
];

export function GroupsPage({ params, now }) {
  const { queue, having, search } = params;
  const query = { queue, having, search, after: cursorOf(params) };
  const load = useLoad(query, (signal) => get("overview/groups", query, signal));
  return html`
    <${Heading} title="Groups" />
    <${LoadError} error=${load.error} />
    <section class="card">
      <div class="filters">
        <${Select} label="Show" value=${having} choices=${HAVING} onChoose=${(chosen) => refine({ having: chosen })} />
        <${Select} label="Queue" value=${queue} choices=${[["", "All"], ...queueChoices(now)]} onChoose=${(chosen) => refine({ queue: chosen })} />
        <${Search} params=${params} />
      </div>
      <${GroupRows} groups=${load.data?.items ?? []} />
      <${Empty} load=${load}>
        ${
          Object.values(query).some(Boolean)
            ? "No group matches."
            : html`No groups yet. Give tasks a <code>group</code> to watch, cancel and download them together.`
        }
      <//>
      <${Pager} params=${params} next=${load.data?.next} />
    </section>`;
}
