"""The alert rules and the dashboard, against promtool and against what the services export."""

import json
import re
import subprocess
from pathlib import Path

import openai
import yaml
from prometheus_client.parser import text_string_to_metric_families

from mathvote import Client
from tests.cluster.batch_driver import answers_of, submit
from tests.cluster.rendering import CHART, render
from tests.support.needs import need_programs
from tests.support.processes import start_orchestrator

ALERTS = [
    rule
    for group in yaml.safe_load((CHART / "files/alerts.yaml").read_bytes())["groups"]
    for rule in group["rules"]
]
DASHBOARD = json.loads((CHART / "files/dashboard.json").read_bytes())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
SUFFIXES = {"counter": ("_total",), "histogram": ("_bucket", "_count", "_sum"), "gauge": ("",)}
ADDED_BY_PROMETHEUS = {"job", "namespace", "instance"}


def promtool(*arguments):
    need_programs("promtool")
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_fires_on_its_fault_alone():
    cases = Path(__file__).with_name("alerts_test.yaml")
    promtool("test", "rules", cases)
    tested = set(re.findall(r'alertname="(\w+)"', cases.read_text("utf-8")))
    assert tested == {rule["alert"] for rule in ALERTS}


def test_the_dashboards_queries_parse(tmp_path):
    rules = [
        {"record": f"query_{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(QUERIES)
    ]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yaml")


def test_every_metric_and_label_that_they_name_is_exported(model, executor, tmp_path):
    flags = ("--executor", executor.address, "--web-listen", "127.0.0.1:0")
    env = {"MATHVOTE_DATA_DIR": str(tmp_path)}
    with start_orchestrator(model.url, *flags, env=env) as server, Client(server.address) as client:
        client.solve("20 and 22")
        client.check("20 and 22", "42")
        # A single server starts its job engine on first use.
        web = openai.OpenAI(base_url=f"{server.web}/v1", api_key="none")
        assert answers_of(web, submit(web, 1)) == {"0": ["1"]}
        pages = [service.get("/metrics")[1] for service in (server, executor)]
    samples = {
        family.name + suffix: family.samples
        for page in pages
        for family in text_string_to_metric_families(page)
        for suffix in SUFFIXES.get(family.type, ())
    }
    for query in QUERIES + [rule["expr"] for rule in ALERTS]:
        names = set(re.findall(r"mathvote_\w+", query))
        assert (bool(names), names - set(samples)) == (True, set()), query
        # A metric with labels shows them only once it has counted something.
        if all(samples[name] for name in names):
            exported = {label for name in names for each in samples[name] for label in each.labels}
            assert labels_in(query) <= exported | ADDED_BY_PROMETHEUS, query


def labels_in(query):
    grouped = " ".join(re.findall(r"(?:by|without) \((.*?)\)", query))
    return {*re.findall(r"\w+", grouped), *re.findall(r'(\w+)(?:=|!=|=~)"', query)}


def test_the_chart_ships_both_for_its_own_release(tmp_path):
    values = [
        "serviceMonitor.enabled=true",
        "prometheusRule.enabled=true",
        "dashboard.enabled=true",
    ]
    objects = render(*values, "networkPolicy.metricsFrom[0].podSelector.matchLabels.app=p")
    spec = objects["PrometheusRule", "mathvote"]["spec"]
    (tmp_path / "rules.yaml").write_text(json.dumps(spec))
    promtool("check", "rules", tmp_path / "rules.yaml")
    # The operator names a job after its Service.
    service = objects["Service", "metrics"]["metadata"]
    own = f'{{job="{service["name"]}",namespace="{service["namespace"]}"'
    queries = [rule["expr"] for group in spec["groups"] for rule in group["rules"]]
    assert len(queries) == len(ALERTS)
    assert all(query.count(own) == query.count("mathvote_") for query in queries)
    dashboard = objects["ConfigMap", "dashboard"]
    assert json.loads(dashboard["data"]["mathvote.json"]) == DASHBOARD
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
