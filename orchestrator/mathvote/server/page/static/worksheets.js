// Worksheets are jobs on the server, so the list is the same whenever the page is opened.

import { byId, element, sentence } from "./elements.js";
import { call, callForJson, showError } from "./server.js";

const LARGEST = 32 * 2 ** 20;
const POLL_MILLISECONDS = 700;
const ENDED = ["completed", "failed", "expired", "cancelled"];
const STATES = {
  validating: "Reading the file…",
  finalizing: "Writing the results…",
  cancelling: "Stopping…",
  cancelled: "Stopped. The rows that were done are in the file.",
  expired: "The time ran out. The rows that were done are in the file.",
};
// The server names the command's flags. The page has a field for each of these.
const FIELDS = {
  "--expected": "“Answer column”",
  "--working": "“Working column”",
  "--question-column": "“Question column”",
  "--sheet": "“Sheets”",
};

const cards = new Map();

const inOurWords = (words) => words.replace(/--[a-z-]+/g, (flag) => FIELDS[flag] ?? flag);
const filesOf = (job) => [job.input_file_id, job.output_file_id, job.error_file_id].filter(Boolean);

function button(className, label, action) {
  const node = Object.assign(element("button", className, label), { type: "button" });
  node.addEventListener("click", () => action().catch(showError));
  return node;
}

async function download(id) {
  const { filename } = await callForJson(`v1/files/${id}`);
  const content = await (await call(`v1/files/${id}/content`)).blob();
  const link = Object.assign(element("a", ""), { href: URL.createObjectURL(content), download: filename });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function remove(job) {
  for (const id of filesOf(job)) {
    await call(`v1/files/${id}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }
  cards.get(job.id)?.remove();
  cards.delete(job.id);
}

function actionsFor(job) {
  if (["validating", "in_progress"].includes(job.status)) {
    const stop = async () => show(await callForJson(`v1/batches/${job.id}/cancel`, { method: "POST" }));
    return [button("quiet", "Stop", stop)];
  }
  if (!ENDED.includes(job.status)) return [];
  return [
    job.output_file_id && button("download", "Download", () => download(job.output_file_id)),
    job.error_file_id && button("quiet", "Rows that were not done", () => download(job.error_file_id)),
    button("quiet", "Delete", () => remove(job)),
  ];
}

function reportOn(job) {
  const { total, completed, failed } = job.request_counts;
  const tally = Object.entries(job.tally ?? {}).map(([kind, count]) => `${count} ${kind.replace("_", " ")}`);
  const isRunning = job.status === "in_progress";
  const bar = Object.assign(element("progress", ""), { max: total || 1, value: completed + failed });
  bar.ariaHidden = "true";
  const faults = job.status === "failed" ? job.errors.data : [];
  return [
    tally.length && element("p", "tally", tally.join(", ")),
    STATES[job.status] && element("p", "faint", STATES[job.status]),
    isRunning && element("p", "faint", bar, `${completed + failed} of ${total} rows. You can close this tab.`),
    job.waiting && element("p", "unsure", sentence(`waiting, since ${job.waiting.message}`)),
    ...faults.map(({ message }) => element("p", "error", sentence(inOurWords(message)))),
    ...job.warnings.map((warning) => element("p", "unsure", inOurWords(warning))),
  ].filter(Boolean);
}

function show(job) {
  const card = cards.get(job.id);
  if (!card) return;
  card.querySelector(".report").replaceChildren(...reportOn(job));
  // The buttons stay while the status does, so that none loses the focus.
  if (card.dataset.status !== job.status) {
    card.querySelector(".actions").replaceChildren(...actionsFor(job).filter(Boolean));
  }
  card.dataset.status = job.status;
}

async function follow(job) {
  const when = new Date(1000 * job.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const title = element("h3", "", job.filename, " ", element("small", "", when));
  const card = element("article", "", title, element("div", "report"), element("div", "actions"));
  card.id = job.id;
  cards.set(job.id, card);
  // Ids sort by time, and the newest comes first.
  const older = [...byId("worksheets").children].find((each) => each.id < job.id);
  byId("worksheets").insertBefore(card, older ?? null);
  for (show(job); !ENDED.includes(job.status) && cards.get(job.id) === card; show(job)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    // The job goes on while the server restarts, so a failed poll is only repeated.
    if (!document.hidden) job = await callForJson(`v1/batches/${job.id}`).catch(() => job);
  }
}

/** Lists the worksheets that the server has for this key. */
export async function listWorksheets() {
  const key = byId("key").value;
  const [batches, files] = await Promise.all(["v1/batches?limit=100", "v1/files"].map((path) => callForJson(path)));
  if (key !== byId("key").value) return;
  const kept = new Set(files.data.map(({ id }) => id));
  const jobs = batches.data.filter((job) => job.worksheet && filesOf(job).some((id) => kept.has(id)));
  jobs.filter(({ id }) => !cards.has(id)).forEach(follow);
}

/** Forgets what is listed, for when the key has changed. */
export function forgetWorksheets() {
  cards.clear();
  byId("worksheets").replaceChildren();
}

/** Hands the chosen file to the server. */
export async function sendWorksheet(signal) {
  const [file] = byId("file").files;
  if (file.size > LARGEST) throw new Error("The worksheet is larger than 32 MiB. Split it");
  const typed = (id) => byId(id).value.trim() || null;
  const worksheet = {
    question_column: typed("question-column"),
    expected: typed("expected"),
    working: typed("working-column"),
    sheets: typed("sheets")?.split(",").map((name) => name.trim()).filter(Boolean) ?? [],
  };
  const form = new FormData();
  form.append("purpose", "batch");
  form.append("file", file);
  const { id } = await callForJson("v1/files", { method: "POST", body: form, signal });
  const body = JSON.stringify({ input_file_id: id, endpoint: "/v1/check", completion_window: "7d", worksheet });
  try {
    const job = await callForJson("v1/batches", { method: "POST", body });
    if (!cards.has(job.id)) follow(job);
  } catch (error) {
    await call(`v1/files/${id}`, { method: "DELETE" }).catch(() => {}); // Otherwise it expires.
    throw error;
  }
}
