"""`mathvote jobs`, and handing a file over, against a real server."""

import csv
import json

import pytest

from tests.server.harness import WEB, Tenants
from tests.support.processes import mathvote, refusing_address, start_orchestrator
from tests.support.scripted import ScriptedModel


@pytest.fixture(scope="module")
def site(executor, tmp_path_factory):
    model, tenants = ScriptedModel(), Tenants(tmp_path_factory.mktemp("jobs") / "tenants.json")
    key = tenants.add("school")
    flags = ["--executor", executor.address, "--tenants", tenants.path, "--job-concurrency", 2]
    with start_orchestrator(model.url, *flags, *WEB) as server:
        yield model, {"MATHVOTE_SERVER": server.web, "MATHVOTE_API_KEY": key}
    model.close()


@pytest.fixture
def run(site, tmp_path):
    site[0].delay, site[0].calls = 0, []
    return lambda *words, **env: mathvote(*words, env=site[1] | env, cwd=tmp_path)


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_file_is_handed_over_and_fetched_later(run, site, tmp_path):
    (tmp_path / "week.csv").write_text("question,key,pupil\n1 and 2,3,Ann\n3 and 4,8,Bo\n")
    started = run("solve", "--file", "week.csv", "--expected", "key", "--detach", "--seed", 7)
    job = started.stdout.strip()
    assert (started.returncode, job[:6], "2 rows" in started.stderr) == (0, "batch_", True)
    followed = run("jobs", "follow", job)
    assert (followed.returncode, "Solving: 2 of 2" in followed.stderr) == (0, True)
    assert followed.stdout == "The job is completed: 1 confirmed, 1 disputed.\n"
    assert all(call.body["seed"] is not None for call in site[0].calls)
    assert run("jobs", "list").stdout.splitlines()[1].split()[::4] == [job, "completed", "0"]

    assert run("jobs", "fetch", job).stdout.endswith("Wrote week-checked.csv.\n")
    marks = [(row["pupil"], row["mathvote_check"]) for row in read(tmp_path / "week-checked.csv")]
    assert marks == [("Ann", "confirmed"), ("Bo", "disputed")]
    assert "is here already" in run("jobs", "fetch", job).stderr
    assert run("jobs", "delete", job).returncode == 0
    assert "no such file" in run("jobs", "fetch", job, "--out", "again.csv").stderr


def test_without_detach_the_answers_come_back_as_they_would_locally(run, site, flags, tmp_path):
    rows = ["question;key", "1,5 and 2;8", "3 and 4;7", ";", "5 and 6;", "7 and 8;1"]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    command = ["solve", "--file", "in.csv", "--expected", "key", "--limit", 3, "--out"]
    assert run(*command, "job.jsonl").returncode == 0
    assert mathvote(*command, "here.jsonl", *flags, cwd=tmp_path).returncode == 0
    job, here = (
        list(map(json.loads, (tmp_path / name).read_text().splitlines()))
        for name in ("job.jsonl", "here.jsonl")
    )
    for row in job:
        del row["mathvote_explanation"]  # A server explains whatever it checks.
    assert job == here


def test_a_cancelled_job_gives_the_rows_that_were_done(run, site, tmp_path):
    site[0].delay = 0.5
    (tmp_path / "in.csv").write_text("question\n" + "".join(f"{n} and 1\n" for n in range(400)))
    job = json.loads(run("solve", "--file", "in.csv", "--detach", "--json").stdout)["id"]
    assert "Wait for it" in run("jobs", "fetch", job).stderr
    assert "is cancelling" in run("jobs", "cancel", job).stdout
    followed = run("jobs", "follow", job, "--out", "out.csv", "--json")
    report = json.loads(followed.stdout)
    assert (followed.returncode, report["written"]) == (1, ["out.csv", "out.csv.errors.jsonl"])
    pending = [row for row in read(tmp_path / "out.csv") if row["mathvote_decision"] == "pending"]
    assert len(pending) == 400 - report["request_counts"]["completed"] > 0


def test_each_mistake_is_named(run, site, tmp_path):
    (tmp_path / "marks.csv").write_text("name,mark\nA,1\n")
    handing_over = ("solve", "--file", "marks.csv", "--detach")
    with refusing_address() as nobody:
        mistakes = [
            (run(*handing_over), 2, "marks.csv: row 1 has no column 'question'"),
            (run(*handing_over, MATHVOTE_SERVER=nobody), 2, "URL of the server's web port"),
            (run(*handing_over, "--out", "out.csv"), 2, "either --out"),
            (run("jobs", "list", MATHVOTE_SERVER=f"http://{nobody}"), 3, "cannot reach"),
            (run("jobs", "list", MATHVOTE_API_KEY="wrong"), 3, "MATHVOTE_API_KEY"),
            (run("jobs", "cancel", "batch_1"), 2, "no such batch"),
        ]
    for done, status, cause in mistakes:
        assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
    assert not site[0].calls
