import json

import pytest
from selenium.webdriver.support.select import Select

from mathvote.evaluation.charts import charts_of
from mathvote.evaluation.reliability import Judged, describe_reliability
from tests.tables.support import mathvote

MARKUP = "<img src=x onerror=document.title='run'></script><b>"


def test_a_bin_of_few_problems_joins_its_neighbour_in_the_reliability_diagram():
    judged = [Judged(0.95, True)] * 20 + [Judged(0.55, True)] * 2 + [Judged(0.3, False)] * 8
    reliability, _ = charts_of({"confidence": describe_reliability(judged), "budgets": {}})
    words = [point[2] for point in reliability.lines[0].points]
    assert words == ["35%: 20.0% right", "95%: 100.0% right"]


def test_the_report_in_a_browser(browser, flags, tmp_path):
    rows = [("1 and 2 pears", 3), ("3 and 4 plums", 8), (f"5 and 6 {MARKUP}{'x' * 300}", 11)]
    (tmp_path / "in.json").write_text(json.dumps([{"question": q, "answer": a} for q, a in rows]))
    mathvote("eval", tmp_path / "in.json", "--out", tmp_path, "--paper-table", *flags)
    browser.get((tmp_path / "report.html").as_uri())

    def all_of(selector):
        return [
            each for each in browser.find_elements("css selector", selector) if each.is_displayed()
        ]

    assert "66.7%" in all_of(".headline")[0].text
    track, value = all_of(".track")[0], all_of(".value")[0]
    assert value.size["width"] / track.size["width"] == pytest.approx(2 / 3, abs=0.02)
    assert len(all_of(".chart circle")) == 9
    assert (all_of("img, b"), MARKUP in all_of(".question")[2].text) == ([], True)

    all_of(".problem summary")[2].click()
    assert "result = 11" in all_of(".problem")[2].text
    for width in (360, 1400):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width

    show = Select(all_of("#show")[0])
    show.select_by_value("wrong")
    assert [each.text for each in all_of(".question")] == ["2. 3 and 4 plums"]
    show.select_by_value("")
    all_of("#search")[0].send_keys("PEARS")
    assert ([each.text for each in all_of(".question")], all_of("#shown")[0].text) == (
        ["1. 1 and 2 pears"],
        "1 of 3",
    )
