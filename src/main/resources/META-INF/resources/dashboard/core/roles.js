// Whose work the page shows, and what it offers. The server decides what is allowed; this only spares a caller refusals.
import { cell } from "./cell.js";
import { route } from "./router.js";

/** Whose key this is, as `/api/me` says. It is known before the first overview. */
export const caller = cell(null);

export const isOperator = () => caller.get()?.role === "operator";

export const mayWrite = () => caller.get()?.role !== "reader";

/**
 * The tenant that an operator names in each call. With none, sums cover everyone. A list of tasks is always one
 * tenant's, so its page names the operators' own, and its figures then match it.
 */
export function namedTenant() {
  const { page, params } = route.get();
  return isOperator() ? (params.tenant ?? (page === "tasks" ? "default" : null)) : null;
}

/** An item's tenant, if an operator has to enter it to open the item. */
export const foreign = (tenant) => (isOperator() && tenant !== "default" && tenant) || null;
