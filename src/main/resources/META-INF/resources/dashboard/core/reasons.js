import { plainWords } from "./format.js";

// Each reason for a wait, in plain words, with what would end it.
const WAITS = {
  bad_key: ["bad", "Provider key refused", "Check the provider's API key and what it may use."],
  no_credit: ["bad", "Out of credit", "Add credit at the provider. Work then goes on by itself."],
  unknown_model: ["bad", "Unknown model", "Check the model's name, or cancel its tasks."],
  rejected: ["bad", "Provider rejects everything", "Even a minimal request fails. Put right what the provider says."],
  store_unavailable: ["bad", "Store unavailable", "Check the disk or the database."],
  handover: ["warn", "Handing over", "Another replica is taking over."],
  outage: ["bad", "Provider is down", "Work goes on by itself once the provider answers."],
  token_budget: ["warn", "Token budget", "A higher budget lets more start."],
  budget: ["warn", "Budget", "Work goes on when the budget is raised or renews."],
  no_price: ["warn", "No price", "An operator can set one under Prices, or the budget can be removed."],
  paused: ["warn", "Paused", "Resume the queue to go on."],
  rate_limit: ["calm", "Provider's rate limit", "Work goes on by itself as the provider allows."],
  provider_concurrency: ["calm", "Provider's concurrency"],
  provider_batch: ["calm", "In the provider's batch", "The provider may take up to a day."],
  interval: ["calm", "Queue's rate limit"],
  concurrency: ["calm", "Queue's concurrency"],
  capacity: ["calm", "Sluice's capacity"],
  retry: ["calm", "Waiting to retry"],
  not_before: ["calm", "Scheduled for later"],
};

/** Work that only waits for requests in flight to give back their part of a budget is slowed, and needs nobody. */
export const isSlowed = (waiting) =>
  /budget$/.test(waiting?.reason) && waiting.detail.includes("in flight have reserved");

const SLOWED = [
  "calm",
  "Slowed by a budget",
  "A higher budget, or a limit on each answer's length, lets more run at once.",
];

/** Without the server's advice to programs, and with a job under its own name. */
const plainDetail = (detail) =>
  detail.replace(/; (give it one with PUT|one with no output cap).*/, "").replace(/^group (.*)@job-\d+/s, "job $1");

export function explain(waiting) {
  const known = isSlowed(waiting) ? SLOWED : WAITS[waiting.reason];
  const [tone, title, advice = ""] = known ?? ["calm", plainWords(waiting.reason)];
  return { tone, title, advice, detail: plainDetail(waiting.detail) };
}

// Each cause of a failure, with what might put it right.
const FAILURES = {
  invalid_answer: ["Unusable answer", "Retry, or say more plainly what the answer must be."],
  cut_off: ["Answer cut off", "Ask for a shorter answer, or allow a longer one."],
  refused: ["Refused by the model", "Change the prompt or the text."],
  too_large: ["Too long", "Shorten the text, or choose a model that reads more."],
  rejected: ["Rejected", "A retry helps only once the cause is put right."],
  unknown_model: ["Unknown model", "Choose another model."],
  rate_limited: ["Rate limited", "Retry."],
  provider_error: ["Provider's error", "Retry."],
  connection: ["No connection", "Retry once the provider can be reached."],
  timeout: ["No answer in time", "Retry."],
  interrupted: ["Interrupted", "Retry."],
};

export function explainFailure(code) {
  const [title, advice = ""] = FAILURES[code] ?? [plainWords(code)];
  return { title, advice };
}

/** The ways in which a completed answer may be only a part of one. */
export const CUT_SHORT = {
  length: { title: "Cut off", words: "The answer stops at the output cap." },
  content_filter: { title: "Filtered", words: "A content filter stopped the answer." },
};
