// Text from a user or a model reaches the page only as text nodes, never as markup.

const MATHML = "http://www.w3.org/1998/Math/MathML";
const LONGEST_TYPESET = 4000;
const LARGEST_UPLOAD = 5 * 2 ** 20;
const TOOLS = { math: "Equation", code: "Program", cot: "Reasoning" };
const BUTTONS = { solve: "Solve", check: "Check", worksheet: "Check the worksheet" };
const DECISIONS = {
  unanimous: "Every attempt that answered agrees.",
  majority: "Most attempts agree, but not all.",
  tie_break: "The attempts disagree, and none has a majority. Check this answer.",
  single: "Only one attempt answered. Check this answer.",
};
const UNANSWERABLE = {
  missing_information: "A fact is missing.",
  contradictory: "The facts contradict each other.",
  not_math: "This is no math problem.",
};

const byId = (id) => document.getElementById(id);
const form = byId("form");
const cards = new Map();
let running = null;

function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function post(path, body, headers = {}, signal = null) {
  const key = byId("key").value.trim();
  if (key) headers.authorization = `Bearer ${key}`;
  return fetch(path, { method: "POST", body, headers, signal });
}

/** Yields the name and the data of each event. Throws the server's words if it refuses. */
async function* events(path, body) {
  const response = await post(path, body, { accept: "text/event-stream" }, running.signal);
  if (response.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
    throw new Error(byId("key").value ? "This API key is not valid" : "This server needs an API key");
  }
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({}));
    throw new Error(refusal.error ?? `The server answered with the status ${response.status}`);
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (unread + chunk.value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name === "error") throw new Error(JSON.parse(data).error);
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

function mathNode(piece) {
  if (typeof piece === "string") return piece;
  const node = document.createElementNS(MATHML, piece[0]);
  node.append(...piece.slice(1).map(mathNode));
  return node;
}

/** Shows the text at once, and sets its mathematics when the server has found it. */
function typeset(text) {
  const node = element("span", "prose", text);
  if (text.length <= LONGEST_TYPESET && /[-+*/×÷^=\\$]/.test(text)) {
    post("page/typeset", JSON.stringify({ text }))
      .then((response) => (response.ok ? response.json() : [text]))
      .then((pieces) => node.replaceChildren(...pieces.map(mathNode)))
      .catch(() => {}); // The plain text stays.
  }
  return node;
}

function withUnit({ answer, unit }) {
  if (/^[$€£¥₹]/.test(unit)) return unit[0] + answer + unit.slice(1);
  return unit ? answer + (/^\p{L}/u.test(unit) ? " " : "") + unit : answer;
}

function cardOf(tool) {
  if (!cards.has(tool)) {
    const title = element("h2", "", Object.hasOwn(TOOLS, tool) ? TOOLS[tool] : tool);
    cards.set(tool, element("article", "", title, element("p", "faint idle", "Waiting…")));
    byId("attempts").append(cards.get(tool));
  }
  return cards.get(tool);
}

function showAttempt(attempt) {
  const card = cardOf(attempt.tool);
  const steps = attempt.work.map(({ label, text }) =>
    label === "reasoning" ? element("p", "", typeset(text)) : element("pre", "", text),
  );
  card.querySelector(".idle")?.remove();
  card.append(
    element(
      "div",
      "",
      element("h3", "", attempt.answer ? typeset(withUnit(attempt)) : "No answer"),
      attempt.escalated && element("p", "faint", `With the stronger model: ${attempt.model}`),
      attempt.error && element("p", "faint", attempt.error),
      ...steps,
    ),
  );
}

/** Marks the tools behind the answer, and returns the lines that say how far to trust it. */
function closeVote(solution) {
  for (const [tool, card] of cards) {
    card.classList.toggle("agrees", !!solution.answer && solution.candidates[0].tools.includes(tool));
    card.querySelector(".idle")?.replaceChildren("Not needed for this problem.");
  }
  if (solution.answer === null) return [];
  const decision = element("p", "faint", DECISIONS[solution.decision]);
  if (solution.confidence === null) return [decision];
  const meter = Object.assign(element("meter", ""), { low: 0.6, high: 0.9, optimum: 1 });
  meter.value = solution.confidence;
  meter.ariaHidden = "true";
  const percent = Math.min(Math.round(100 * solution.confidence), 99);
  return [element("p", "", meter, `Confidence: ${percent}%`), decision];
}

function showResult(...children) {
  byId("result").replaceChildren(...children.filter(Boolean));
  byId("result").hidden = false;
  byId("result").scrollIntoView({ block: "nearest" });
}

function showSolution(solution) {
  const trust = closeVote(solution);
  if (solution.answer !== null) {
    return showResult(element("h2", "", "Answer: ", typeset(withUnit(solution))), ...trust);
  }
  const why = UNANSWERABLE[solution.unanswerable] ?? "The attempts gave nothing to rely on.";
  const detail = solution.unanswerable_detail;
  showResult(element("h2", "unsure", "No answer"), element("p", "", why), detail && element("p", "", detail));
}

function showCheck(check, working) {
  const lines = working.trimEnd().split("\n").map((line, place) => {
    if (place + 1 !== check.first_wrong_step) return element("li", "", typeset(line));
    const by = check.step_found_by === "model" ? "in the model's opinion" : "by the calculator";
    const fault = element("small", "", `First wrong step, ${by}: ${check.step_fault}`);
    return element("li", "fault", typeset(line), fault);
  });
  showResult(
    element("h2", check.verdict, check.verdict[0].toUpperCase() + check.verdict.slice(1)),
    element("p", "", typeset(check.reason)),
    ...closeVote(check.solution),
    ...(working.trim() ? [element("h3", "", "The working"), element("ol", "", ...lines)] : []),
    check.explanation && element("h3", "", "How to solve it"),
    check.explanation && element("p", "", typeset(check.explanation)),
  );
}

async function solveOrCheck(mode) {
  const [question, answer, working] = ["question", "given", "working"].map((id) => byId(id).value);
  const body = mode === "solve" ? { question } : { question, answer, working };
  Object.keys(TOOLS).forEach(cardOf);
  for await (const [name, data] of events(`v1/${mode}`, JSON.stringify(body))) {
    if (name === "attempt") showAttempt(data);
    if (name === "solution") showSolution(data);
    if (name === "check") showCheck(data, working);
  }
}

function showWorksheet({ name, content, counts, stopped }, notes) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const link = element("a", "download", `Download ${name}`);
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  const tally = Object.entries(counts).map(([kind, count]) => `${count} ${kind.replace("_", " ")}`);
  showResult(
    element("h2", "", tally.join(", ")),
    stopped && element("p", "error", `Some rows are pending: ${stopped}.`),
    ...notes.map((note) => element("p", "faint", note)),
    element("p", "", link),
  );
  link.focus();
}

async function checkWorksheet() {
  const [file] = byId("file").files;
  if (file.size > LARGEST_UPLOAD) throw new Error("The worksheet is larger than 5 MiB. Split it");
  const [expected, working, sheets] = ["expected", "working-column", "sheets"].map((id) => byId(id).value.trim());
  const query = new URLSearchParams({ name: file.name, expected, working, sheets });
  let notes = [];
  for await (const [name, data] of events(`page/worksheet?${query}`, file)) {
    if (name === "done") return showWorksheet(data, notes);
    notes = data.notes ?? notes;
    Object.assign(byId("progress"), { max: data.total, value: data.done });
    byId("status").textContent = [`${data.done} of ${data.total} rows.`, ...notes].join(" ");
  }
}

function setBusy(isBusy) {
  byId("stop").hidden = byId("progress").hidden = !isBusy;
  byId("progress").removeAttribute("value");
  byId("status").textContent = isBusy ? "Working…" : "";
}

function clear() {
  URL.revokeObjectURL(document.querySelector(".download")?.href ?? "");
  cards.clear();
  byId("attempts").replaceChildren();
  byId("result").replaceChildren();
  byId("result").hidden = true;
  byId("error").textContent = "";
}

function showMode() {
  const mode = form.elements.mode.value;
  for (const group of form.querySelectorAll("[data-modes]")) {
    group.hidden = group.disabled = !group.dataset.modes.split(" ").includes(mode);
  }
  byId("go").textContent = BUTTONS[mode];
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (running) return;
  running = new AbortController();
  clear();
  setBusy(true);
  try {
    const mode = form.elements.mode.value;
    await (mode === "worksheet" ? checkWorksheet() : solveOrCheck(mode));
    if (byId("result").hidden) throw new Error("The connection was lost. Try again");
  } catch (error) {
    clear();
    const words = error instanceof TypeError ? "The server cannot be reached" : error.message;
    if (error.name !== "AbortError") byId("error").textContent = `${words[0].toUpperCase()}${words.slice(1)}.`;
  } finally {
    running = null;
    setBusy(false);
  }
});
form.addEventListener("change", showMode);
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
byId("stop").addEventListener("click", () => {
  running?.abort();
  byId("go").focus();
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.add("over");
});
document.addEventListener("dragleave", () => byId("drop").classList.remove("over"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  form.elements.mode.value = "worksheet";
  byId("file").files = event.dataTransfer.files;
  showMode();
  byId("go").focus();
});
showMode();
