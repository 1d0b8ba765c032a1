"""The page, in a real browser."""

import threading

import openpyxl
import pytest
from selenium.webdriver import ActionChains, Keys

from tests.jobs.batches import Customer
from tests.server.harness import WEB, Tenants
from tests.support.processes import eventually, start_orchestrator
from tests.support.profiles import write_profile
from tests.support.scripted import ScriptedModel, adding

MARKUP = "<img src=x onerror=alert(1)> \\(\\href{javascript:alert(1)}{x}\\text{<b>}\\)"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return eventually(lambda: "\n".join(each.text for each in self.all(selector)))

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def site(executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("page"), ScriptedModel()
    tenants = Tenants(folder / "tenants.json")
    key = tenants.add("school")
    (scratch := folder / "scratch").mkdir()
    flags = ["--executor", executor.address, "--tenants", tenants.path, *WEB]
    flags += ["--profile", write_profile(folder / "profile.json")]
    with start_orchestrator(model.url, *flags, env={"TMPDIR": str(scratch)}) as server:
        yield server, model, key, scratch
    model.close()


@pytest.fixture
def model(site):
    site[1].script, site[1].delay, site[1].calls = adding, 0, []
    return site[1]


@pytest.fixture
def opened(browser, site, model):
    server, _, key, scratch = site
    browser.get(server.web)
    page = Page(browser)
    page.type(Keys.TAB, Keys.TAB, "1 and 2", Keys.TAB, Keys.ENTER)
    assert "needs an API key" in page.text("#error")
    page.type(key, Keys.ENTER)
    assert "Answer: 3" in page.text("#result")
    browser.get_log("browser")
    yield page, server, scratch
    browser.execute_script("localStorage.clear()")
    assert not browser.get_log("browser")  # It would show what the policy blocked.


def test_solving_and_checking_by_keyboard_narrow_and_wide(opened, model, browser):
    page, server, _ = opened
    reasoning = (
        f"Half is $\\frac{{1}}{{2}}$, and 6 * 7 = 42. {MARKUP} {'x' * 200}\nThe answer is 42 cm."
    )
    model.script = lambda call: reasoning if call.tool == "cot" else adding(call)
    page.all("#question")[0].send_keys(" and 39", Keys.CONTROL, Keys.ENTER)
    eventually(lambda: "Answer: 42 cm\nConfidence: 95%" in page.text("#result"))
    eventually(lambda: page.all("article math mfrac"))
    assert ("<img src=x" in page.text("article"), page.all("main img, main b, main [href]")) == (
        True,
        [],
    )
    for width, rows in ((360, 3), (1280, 1)):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 400}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert len({card.location["y"] for card in page.all("article")}) == rows

    page.all("[name=mode]")[0].send_keys(Keys.ARROW_RIGHT)
    page.type(Keys.TAB, Keys.TAB, "41", Keys.TAB, "3 + 39 = 41", *[Keys.TAB] * 3, Keys.ENTER)
    eventually(lambda: "Disputed" in page.text("#result"))
    assert "by the calculator: 3 + 39 gives 42" in page.text("li.fault")
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert all(name.startswith(server.web) for name in loaded)


def test_a_hint_gives_nothing_away(opened):
    page, *_ = opened
    page.all("[name=mode]")[1].click()
    page.all("#question")[0].send_keys(" and 84")
    page.all("#given")[0].send_keys("90")
    page.all("#hint")[0].click()
    page.all("#go")[0].click()
    eventually(lambda: "Hint" in page.text("#result"))
    shown = page.text("main")
    assert ("Disputed" in shown, "87" in shown, page.all("article")) == (True, False, [])


def test_a_worksheet_is_there_on_coming_back_until_it_is_deleted(
    opened, site, model, browser, tmp_path
):
    page, server, scratch = opened
    book = openpyxl.Workbook()
    for row in (["Question", "Answer"], ["1 and 2", 3], ["3 and 4", 8], ["5 and 6", "=A1"]):
        book.active.append(row)
    book.save(tmp_path / "Week 1.xlsx")
    (tmp_path / "notes.csv").write_text("name,mark\nA,1\n")
    browser.execute_cdp_cmd(
        "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page.all("[name=mode]")[2].click()

    def upload(name):
        page.all("#file")[0].send_keys(str(tmp_path / name))
        page.all("#go")[0].click()

    model.calls.clear()
    upload("notes.csv")
    fault = page.text("#worksheets .error")
    assert fault.startswith("Notes.csv: row 1 has no column 'question'")
    assert ("“Question column”" in fault, model.calls) == (True, [])
    page.all("#worksheets button")[0].click()
    eventually(lambda: not page.all("#worksheets article"))

    may_answer = threading.Event()
    model.script = lambda call: may_answer.wait(120) and adding(call)
    upload("Week 1.xlsx")
    eventually(lambda: "In row 4" in page.text("#worksheets"))
    assert "0 of 3 rows" in page.text("#worksheets")
    browser.get("about:blank")
    may_answer.set()

    browser.get(server.web)
    assert "needs an API key" in page.text("#error")
    page.type(site[2], Keys.ENTER)
    eventually(lambda: "1 confirmed, 1 disputed, 1 unsure" in page.text("#worksheets"))
    browser.get_log("browser")
    download, delete = page.all("#worksheets button")
    download.click()
    eventually((tmp_path / "Week 1-checked.xlsx").exists)
    header, _, wrong, _ = openpyxl.load_workbook(tmp_path / "Week 1-checked.xlsx").active.values
    assert wrong[header.index("mathvote_check")] == "disputed"
    delete.click()
    eventually(lambda: not page.all("#worksheets article"))
    assert list(Customer(server, site[2]).api.files.list()) == []
    assert not list(scratch.glob("mathvote-*"))


# Each text, and what it is shown as. Formulas are in ⟦ ⟧, with their MathML's structure.
SHOWN = {
    "It costs $5 and $6.": None,
    "$5 each, or 3$": None,
    "On 3/4/2026, 8^(1/3) = 2, and 1/2/4 is 12.5%": None,
    r"\(\left(\)": None,
    r"\(\def\a{\a\a}\edef\b{\a}\b\)": None,
    r"\(2\phantom{0} + \cancel{3}\)": None,
    r"\(\href{javascript:alert(1)}{x}\)": None,
    "So $x^2$ costs $3.": "So ⟦msup(x,2)⟧ costs $3.",
    r"\(8^{1/3}\)": "⟦msup(8,1/3)⟧",
    r"\(50% + 10\% = 60%\)": "⟦50%+10%=60%⟧",
    r"\binom{5}{2} and \sqrt[3]{8}": "⟦(stacked(5,2))⟧ and ⟦mroot(8,3)⟧",
    r"\boxed{\frac{1}{2^{10}}}": "⟦menclose(mfrac(1,msup(2,10)))⟧",
    r"$$x \in \mathbb{R}$$": "⟦x∈ℝ⟧",
}
DESCRIBE = """
const [texts, done] = arguments;
const describe = (node) => {
  if (!node.localName) return node.textContent;
  if (node.localName === "annotation") return "";
  const parts = [...node.childNodes].map(describe);
  if (node.localName === "math") return `⟦${parts.join("")}⟧`;
  if (!["msup", "mfrac", "mroot", "menclose"].includes(node.localName)) return parts.join("");
  return `${node.hasAttribute("linethickness") ? "stacked" : node.localName}(${parts})`;
};
import("./page/mathematics.js").then(async ({ typeset }) => {
  const nodes = texts.map(typeset);
  await import("./page/katex.min.js");
  setTimeout(() => done(nodes.map(describe)));
});
"""


def test_only_mathematics_is_set_and_it_stays_the_same(opened, browser):
    shown = browser.execute_async_script(DESCRIBE, list(SHOWN))
    assert shown == [expected or text for text, expected in SHOWN.items()]
