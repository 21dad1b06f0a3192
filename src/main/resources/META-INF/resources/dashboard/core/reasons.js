// Each reason for a wait, in plain words, with what would end it.
const REASONS = {
  bad_key: ["bad", "Provider key refused", "Check the provider's API key and what it may use."],
  no_credit: ["bad", "Out of credit", "Add credit at the provider. Work then goes on by itself."],
  unknown_model: ["bad", "Unknown model", "Check the model's name, or cancel its tasks."],
  rejected: ["bad", "Provider rejects everything", "Even a minimal request fails. Put right what the provider says."],
  store_unavailable: ["bad", "Store unavailable", "Check the disk or the database."],
  handover: ["warn", "Handing over", "Another replica is taking over."],
  outage: ["bad", "Provider is down", "Work goes on by itself once the provider answers."],
  token_budget: ["warn", "Token budget", "A higher budget lets more start."],
  paused: ["warn", "Paused", "Resume the queue to go on."],
  rate_limit: ["calm", "Provider's rate limit"],
  provider_concurrency: ["calm", "Provider's concurrency"],
  interval: ["calm", "Queue's rate limit"],
  concurrency: ["calm", "Queue's concurrency"],
  capacity: ["calm", "Sluice's capacity"],
  retry: ["calm", "Waiting to retry"],
  not_before: ["calm", "Scheduled for later"],
};

export function explain(waiting) {
  const [tone, title, advice = ""] = REASONS[waiting.reason];
  return { tone, title, advice, detail: waiting.detail };
}
