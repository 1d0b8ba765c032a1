// The form, and what it shows of one problem.

import { byId, element } from "./elements.js";
import { typeset } from "./mathematics.js";
import { events, showError } from "./server.js";
import { forgetWorksheets, listWorksheets, sendWorksheet } from "./worksheets.js";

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

const form = byId("form");
const cards = new Map();
let running = null;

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
    return showResult(element("h2", "", "Answer: ", typeset(solution.display ?? withUnit(solution))), ...trust);
  }
  const why = UNANSWERABLE[solution.unanswerable] ?? "The attempts gave nothing to rely on.";
  const detail = solution.unanswerable_detail;
  showResult(element("h2", "unsure", "No answer"), element("p", "", why), detail && element("p", "", detail));
}

function showCheck(check, working) {
  const lines = working.trimEnd().split("\n").map((line, place) => {
    if (place + 1 !== check.first_wrong_step) return element("li", "", typeset(line));
    const by = check.step_found_by === "model" ? "probably" : "by the calculator";
    const fault = element("small", "", `First wrong step, ${by}: ${check.step_fault}`);
    return element("li", "fault", typeset(line), fault);
  });
  showResult(
    element("h2", check.verdict, check.verdict[0].toUpperCase() + check.verdict.slice(1)),
    element("p", "", typeset(check.reason)),
    ...(check.hint ? [] : closeVote(check.solution)),
    ...(working.trim() ? [element("h3", "", "The working"), element("ol", "", ...lines)] : []),
    check.hint && element("h3", "", "Hint"),
    check.hint && element("p", "", typeset(check.hint)),
    check.explanation && element("h3", "", "How to solve it"),
    check.explanation && element("p", "", typeset(check.explanation)),
  );
}

async function solveOrCheck(mode) {
  const [question, answer, working] = ["question", "given", "working"].map((id) => byId(id).value);
  const hint = mode === "check" && byId("hint").checked;
  const request = mode === "solve" ? { question } : { question, answer, working, hint };
  if (!hint) Object.keys(TOOLS).forEach(cardOf);
  for await (const [name, data] of events(`v1/${mode}`, request, running.signal)) {
    if (name === "attempt") showAttempt(data);
    if (name === "solution") showSolution(data);
    if (name === "check") showCheck(data, working);
  }
  if (byId("result").hidden) throw new Error("The connection was lost. Try again");
}

function setBusy(isBusy) {
  byId("stop").hidden = byId("progress").hidden = !isBusy;
  byId("status").textContent = isBusy ? "Working…" : "";
}

function clear() {
  cards.clear();
  byId("attempts").replaceChildren();
  byId("result").replaceChildren();
  byId("result").hidden = true;
  byId("error").textContent = "";
}

function showMode() {
  const mode = form.elements.mode.value;
  for (const group of document.querySelectorAll("[data-modes]")) {
    group.hidden = group.disabled = !group.dataset.modes.split(" ").includes(mode);
  }
  byId("go").textContent = BUTTONS[mode];
  byId("error").textContent = "";
  localStorage.setItem("mode", mode);
  if (mode === "worksheet") listWorksheets().catch(showError);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (running) return;
  running = new AbortController();
  clear();
  setBusy(true);
  try {
    const mode = form.elements.mode.value;
    await (mode === "worksheet" ? sendWorksheet(running.signal) : solveOrCheck(mode));
  } catch (error) {
    clear();
    showError(error);
  } finally {
    running = null;
    setBusy(false);
  }
});
form.querySelector(".modes").addEventListener("change", showMode);
byId("key").addEventListener("change", () => {
  forgetWorksheets();
  showMode();
});
form.addEventListener("keydown", (event) => {
  // Whoever comes back for a worksheet types the key, and has no file to choose.
  const cameBack = form.elements.mode.value === "worksheet" && !byId("file").files.length;
  if (event.key === "Enter" && event.target.id === "key" && cameBack) {
    event.preventDefault();
    return byId("go").focus();
  }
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
if (localStorage.getItem("mode") === "worksheet") form.elements.mode.value = "worksheet";
showMode();
