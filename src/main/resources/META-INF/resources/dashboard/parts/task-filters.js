import { get } from "../core/api.js";
import { html, useState } from "../core/lib.js";
import { ONCE, useLoad } from "../core/load.js";
import { CUT_SHORT } from "../core/reasons.js";
import { go, refine } from "../core/router.js";
import { Field, Filter, queueChoices, Select } from "./fields.js";
import { STATUSES } from "./progress.js";

const SUGGESTIONS = 12;
const TYPING_MS = 150;

const STANDINGS = [
  ["", "All"],
  ...Object.entries(STATUSES),
  ...Object.entries(CUT_SHORT).map(([reason, { title }]) => [reason, title]),
];

const ORDERS = [
  ["", "Oldest first"],
  ["newest", "Newest first"],
];

function GroupFilter({ group }) {
  const [search, setSearch] = useState(null);
  const read = async (signal) => search !== null && get("overview/groups", { search, limit: SUGGESTIONS }, signal);
  const { data } = useLoad(search, read, { everyMs: ONCE, delayMs: TYPING_MS, keep: true });
  const suggest = (event) => setSearch(event.target.value.trim());
  return html`
    <${Filter} label="Group" value=${group} placeholder="All" suggestions=${data?.items?.map((each) => each.group)}
      onFocus=${suggest} onInput=${suggest} onEnter=${(text) => refine({ group: text })} />`;
}

export function TaskFilters({ params, now }) {
  const filter = (name) => (value) => refine({ [name]: value });
  const stand = (value) =>
    refine(CUT_SHORT[value] ? { status: null, finishReason: value } : { status: value, finishReason: null });
  function find(event) {
    event.preventDefault();
    go("task", { id: new FormData(event.target).get("task").trim() });
  }
  return html`
    <div class="filters">
      <${Select} label="Status" value=${params.finishReason ?? params.status} choices=${STANDINGS} onChoose=${stand} />
      <${Select} label="Queue" value=${params.queue} choices=${[["", "All"], ...queueChoices(now)]} onChoose=${filter("queue")} />
      <${GroupFilter} group=${params.group} />
      <${Select} label="Order" value=${params.order} choices=${ORDERS} onChoose=${filter("order")} />
      <form role="search" onSubmit=${find}>
        <${Field} label="Open by id" name="task" required pattern=".*\\S.*" placeholder="Task id" enterkeyhint="go" />
      </form>
    </div>`;
}
