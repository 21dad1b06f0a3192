import { get } from "../core/api.js";
import { costInWords, moment } from "../core/format.js";
import { html } from "../core/lib.js";
import { useLoad } from "../core/load.js";
import { link } from "../core/router.js";
import { NewJob } from "../job/table-dialog.js";
import { budgetWords } from "../parts/budget.js";
import { Heading } from "../parts/heading.js";
import { LoadError } from "../parts/notice.js";
import { cursorOf, Pager } from "../parts/pager.js";
import { Activity, Bar, Figures } from "../parts/progress.js";

const PAGE_SIZE = 25;

const JobRow = ({ job: { name, counts, usage, budget, createdAt } }) => html`
  <li class="row" aria-label="Job ${name}">
    <div class="line wrapped">
      <span class="push">
        <a class="name" href=${link("job", { name })}>${name}</a>
        <span class="muted"> ${moment(createdAt, "short")} · ${budget ? budgetWords(budget) : costInWords(usage)}</span>
      </span>
      <${Activity} progress=${counts} />
    </div>
    <${Bar} counts=${counts} label=${name} />
    <${Figures} progress=${counts} noun="row" />
  </li>`;

export function JobsPage({ params }) {
  const query = { limit: PAGE_SIZE, after: cursorOf(params) };
  const { data, error } = useLoad(query, (signal) => get("jobs", query, signal));
  return html`
    <${Heading} title="Jobs" />
    <${NewJob} />
    <${LoadError} error=${error} />
    ${
      (data?.items.length > 0 || query.after) &&
      html`
      <section class="card bare">
        <ul>${data?.items.map((job) => html`<${JobRow} key=${job.name} job=${job} />`)}</ul>
        <${Pager} params=${params} next=${data?.next} />
      </section>`
    }`;
}
