// A backlog for the simulated provider, longer than one minute of its quota so that the pacing shows.
const TICKETS = 600;

const SUBJECTS = [
  "I was charged twice this month",
  "The export stops halfway",
  "How do I add a colleague?",
  "The reset link has expired",
  "Search misses recent orders",
  "Please change our billing address",
  "The app closes when I attach a photo",
];

const INCIDENTS = [
  [
    "Checkout timeouts",
    "Checkout requests timed out because the database connection pool was exhausted. A slow report query held connections for minutes. We moved reports to a replica.",
  ],
  [
    "Connection pool sizing",
    "The database connection pool allows twenty connections. Slow queries exhaust the pool and requests time out. We added a statement timeout and an alert on pool use.",
  ],
  [
    "Reports on the replica",
    "Report queries now run on the database replica. The replica may lag by a few seconds. Checkout no longer shares its connection pool with reports.",
  ],
];

function ticket(_, index) {
  const subject = SUBJECTS[index % SUBJECTS.length];
  const messages = [
    { role: "system", content: "Classify the support ticket as billing, bug or question." },
    { role: "user", content: subject },
  ];
  const title = `Ticket ${index + 1}: ${subject}`;
  return {
    id: `ticket-${index + 1}`,
    type: "chat",
    group: "sample-tickets",
    title,
    input: { model: "gpt-4o-mini", messages },
  };
}

function incident([title, text]) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return { id, type: "digest", group: "sample-notes", title, input: { text, collection: "sample" } };
}

export function sampleBacklog() {
  const tasks = [...INCIDENTS.map(incident), ...Array.from({ length: TICKETS }, ticket)];
  return new Blob(tasks.map((task) => `${JSON.stringify(task)}\n`));
}
