import { useEffect, useState } from "../core/lib.js";
import { stored } from "../core/storage.js";
import { differs, draftOf, newStep } from "./steps.js";

/** A later job of the same name has another group, and another store another time. */
const placeOf = (job) => `draft ${job.group} ${job.createdAt}`;

export const forgetDraft = (job) => stored.set(placeOf(job), null);

/** The steps as they are being edited. The browser keeps them until they are the job's own. */
export function useDraft(job) {
  const [edited, setEdited] = useState(() => stored.get(placeOf(job)));
  const draft = edited ?? (job.steps ? draftOf(job.steps) : [newStep(job.columns, [], "")]);
  function edit(next) {
    stored.set(placeOf(job), next);
    setEdited(next);
  }
  const changed = differs(draft, job.steps);
  // Once the job has these steps, the form follows the job again.
  useEffect(() => void (changed || edit(null)), [JSON.stringify(job.steps)]);
  return { draft, edit, changed };
}
