import { get } from "../core/api.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { go } from "../core/router.js";
import { groupKey, GroupRow } from "../parts/group-row.js";
import { LoadError } from "../parts/notice.js";
import { Pager, usePages } from "../parts/pager.js";
import { queueChoices, Select } from "../parts/select.js";

const PAGE_SIZE = 25;

/** The server lists them by their last change, which would reshuffle the active ones every second. */
const activeByName = (a, b) => (a.active && b.active ? a.group.localeCompare(b.group) : 0);

export function GroupsPage({ params: { queue }, now }) {
  const pages = usePages(queue ?? "");
  const query = { queue, limit: PAGE_SIZE, after: pages.after };
  const { data, error } = useLoad(query, (signal) => get("groups", query, signal));
  const followed = new Map(now.groups.map((group) => [groupKey(group), group.progress]));
  const row = (group) => html`
    <${GroupRow} key=${groupKey(group)} ...${group} progress=${followed.get(groupKey(group)) ?? group} />`;
  return html`
    <h1>Groups</h1>
    <${LoadError} error=${error} />
    <section class="card">
      <div class="filters">
        <${Select} label="Queue" value=${queue} choices=${[["", "All"], ...queueChoices(now)]}
          onChoose=${(chosen) => go("groups", { queue: chosen })} />
      </div>
      <ul>${data?.items.toSorted(activeByName).map(row)}</ul>
      ${
        data?.items.length === 0 &&
        html`
        <p class="empty">No groups yet. Give tasks a <code>group</code> to watch, cancel and download them together.</p>`
      }
      <${Pager} pages=${pages} next=${data?.next} />
    </section>`;
}
