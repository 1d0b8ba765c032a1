"""The page, in a real browser."""

import openpyxl
import pytest
from selenium.webdriver import ActionChains, Keys

from mathvote.server.page.typesetting import typeset
from tests.support.processes import eventually, start_orchestrator
from tests.support.profiles import write_profile
from tests.support.scripted import adding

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


@pytest.fixture
def opened(browser, model, executor, tenants, tmp_path):
    key = tenants.add("school", requests_per_minute=100)
    (scratch := tmp_path / "scratch").mkdir()
    flags = [
        "--executor",
        executor.address,
        "--tenants",
        tenants.path,
        "--web-listen",
        "127.0.0.1:0",
    ]
    flags += ["--profile", write_profile(tmp_path / "profile.json")]
    with start_orchestrator(model.url, *flags, env={"TMPDIR": str(scratch)}) as server:
        browser.get(server.web)
        page = Page(browser)
        page.type(Keys.TAB, Keys.TAB, "1 and 2", Keys.TAB, Keys.ENTER)
        assert "needs an API key" in page.text("#error")
        page.type(key, Keys.ENTER)
        assert "Answer: 3" in page.text("#result")
        browser.get_log("browser")
        yield page, server, scratch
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
    page.type(Keys.TAB, Keys.TAB, "41", Keys.TAB, "3 + 39 = 41", Keys.TAB, Keys.TAB, Keys.ENTER)
    eventually(lambda: "Disputed" in page.text("#result"))
    assert "by the calculator: 3 + 39 gives 42" in page.text("li.fault")
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert all(name.startswith(server.web) for name in loaded)


def test_a_worksheet_comes_back_checked_and_nothing_stays(opened, browser, tmp_path):
    page, server, scratch = opened
    book = openpyxl.Workbook()
    for row in (["Question", "Answer"], ["1 and 2", 3], ["3 and 4", 8], ["5 and 6", 11]):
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

    upload("notes.csv")
    assert page.text("#error").startswith("Notes.csv: row 1 has no column 'question'")
    browser.get_log("browser")
    upload("Week 1.xlsx")
    assert "2 confirmed, 1 disputed" in page.text("#result")
    page.type(Keys.ENTER)
    eventually((tmp_path / "Week 1-checked.xlsx").exists)
    assert openpyxl.load_workbook(tmp_path / "Week 1-checked.xlsx").active["E3"].value == "disputed"
    assert server.metric("mathvote_requests_total", "school", "OK") == 4
    eventually(lambda: not list(scratch.iterdir()))


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("It costs $5 and $6.", 0),
        ("On 3/4/2026, ages 5-7, at 12:30", 0),
        ("$x^2$ and 3/4 of 2 + 2 = 4", 3),
        ("\\(\\left(\\)", 0),
    ],
)
def test_only_mathematics_is_set(text, formulas):
    assert sum(isinstance(piece, list) for piece in typeset(text)) == formulas
