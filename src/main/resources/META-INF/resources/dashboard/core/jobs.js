import { segment } from "./api.js";
import { foreign } from "./roles.js";
import { link } from "./router.js";

export const jobPath = (name) => `jobs/${segment(name)}`;

/** The name of the job whose rows are in this group, if it is a job's. */
export const jobOf = (group) => group?.match(/^(.*)@job-\d+$/s)?.[1];

export function groupLink(group, tenant) {
  const owner = foreign(tenant) && { tenant };
  return jobOf(group) ? link("job", { name: jobOf(group), ...owner }) : link("tasks", { group, ...owner });
}
