"""Jobs through crashes, restarts and an outage of the store, with real servers and stores."""

import contextlib
import json
import sqlite3
import time
from collections import Counter

import openai
import pytest

from tests.jobs import postgres
from tests.jobs.batches import Customer, answers_to_sums, faults_of, sums
from tests.server.harness import WEB
from tests.support.needs import need, need_programs
from tests.support.processes import ROOT, eventually, start_orchestrator
from tests.support.scripted import adding

PLACES = 4


@pytest.fixture(scope="module")
def cluster():
    need("programs", postgres.programs(), "needs Postgres")
    with postgres.Postgres() as running:
        yield running


@pytest.fixture
def start(model, executor, tenants):
    key = tenants.add("school")
    flags = ["--executor", executor.address, "--tenants", tenants.path, "--max-tokens", 200, *WEB]
    with contextlib.ExitStack() as stack:

        def start(*more):
            server = start_orchestrator(model.url, *flags, "--job-concurrency", PLACES, *more)
            stack.enter_context(server)
            stack.callback(lambda: faults_of(server) and pytest.fail(faults_of(server)))
            return server, Customer(server, key)

        yield start


def repeats(model):
    """How many calls were made although the very same had been made before."""
    made = Counter(json.dumps(call.body["messages"]) for call in model.calls)
    return made.total() - len(made)


def tokens_used(customer):
    return customer.api.get("/quota", cast_to=object)["tokens_per_day"]["used"]


def test_the_only_server_is_killed_and_then_restarted(start, model, tmp_path):
    server, customer = start("--data-dir", tmp_path / "data")

    def kill_between_two_calls(call):
        """Reasoning with no answer in it calls for a second call, which asks for the answer."""
        if not call.is_extraction:
            return "Let me think."
        if len(model.calls) > 30 and server.process.poll() is None:
            server.process.kill()
        return adding(call)

    model.delay, model.script = 0.05, kill_between_two_calls
    batch = customer.submit(sums(80, {"tools": ["cot"]}))
    server.process.wait(60)

    second, customer = start("--data-dir", tmp_path / "data")
    customer.when(batch, lambda now: now.request_counts.completed > 30)
    second.process.terminate()  # Rows in flight end, so a stop repeats nothing.
    assert second.process.wait(60) == 0
    before = repeats(model)
    assert 1 <= before <= PLACES

    _, customer = start("--data-dir", tmp_path / "data")
    batch = customer.ended(batch)
    assert customer.answers(batch) == answers_to_sums(80)
    assert (repeats(model), len(model.calls) - before) == (before, 160)
    assert batch.usage.total_tokens == 160 * 110
    # A reply that was saved just as the server died may be left uncharged.
    assert (160 - 3 * PLACES) * 110 <= tokens_used(customer) <= 160 * 110


def test_one_of_three_replicas_is_killed_and_the_store_goes_away(start, model, cluster, request):
    need_programs("valkey-server")
    shared = ["--job-store", cluster.new_database()]
    shared += ["--valkey-url", request.getfixturevalue("valkey").url]
    (doomed, first), *others = [start(*shared) for _ in range(3)]
    (_, customer), rows = others[0], 400
    for _, each in others:
        each.api.files.list()
    model.delay = 0.3
    batch = first.submit(sums(rows))
    for server, _ in [(doomed, first), *others]:
        eventually(lambda server=server: server.metric("mathvote_job_rows_total"))
    doomed.process.kill()

    cluster.crash()
    with pytest.raises(openai.InternalServerError, match="store of files and jobs"):
        customer.api.batches.retrieve(batch.id)
    assert (
        customer.api.post("/solve", body={"question": "1 and 1"}, cast_to=object)["answer"] == "2"
    )
    eventually(lambda: others[0][0].metric("mathvote_job_store_up") == 0)
    outside_the_job = sum(call.question == "1 and 1" for call in model.calls) - 1
    time.sleep(3)
    model.delay = 0.01
    cluster.start()
    eventually(lambda: others[0][0].metric("mathvote_job_store_up") == 1)

    batch = customer.ended(batch, seconds=200)
    assert (batch.status, customer.answers(batch)) == ("completed", answers_to_sums(rows))
    assert repeats(model) <= PLACES + 1
    assert tokens_used(customer) <= (rows + outside_the_job + 1) * 110
    assert any("taking over jobs" in server.log() for server, _ in others)


def test_a_server_starts_without_its_store_and_stops_without_it(start, cluster):
    url = cluster.new_database()
    cluster.crash()
    try:
        server, customer = start("--job-store", url)
        with pytest.raises(openai.InternalServerError, match="store of files and jobs"):
            customer.api.files.list()
    finally:
        cluster.start()
    eventually(lambda: server.metric("mathvote_job_store_up"))
    assert customer.answers(customer.ended(customer.submit(sums(2)))) == answers_to_sums(2)
    cluster.crash()
    try:
        eventually(lambda: not server.metric("mathvote_job_store_up"))
        server.process.terminate()
        assert server.process.wait(60) == 0
    finally:
        cluster.start()


def stored_sample(folder):
    folder.mkdir()
    with contextlib.closing(sqlite3.connect(folder / "jobs.sqlite")) as database:
        database.executescript((ROOT / "tests/formats/jobs-v1.sql").read_text("utf-8"))
    return folder


def test_a_job_that_version_1_left_unfinished_is_finished(model, executor, tmp_path):
    flags = ["--executor", executor.address, *WEB, "--data-dir", stored_sample(tmp_path / "data")]
    with start_orchestrator(model.url, *flags) as server:
        customer = Customer(server)
        unread, halfway, finished = map(customer.ended, customer.api.batches.list())
        assert customer.answers(finished) == answers_to_sums(1)
        assert customer.answers(halfway) == answers_to_sums(10, start=100)
        assert customer.answers(unread) == answers_to_sums(2, start=200)
        # Row 100 was finished. The reply that is saved for row 101 was to an earlier prompt.
        asked = [(call.question, call.is_extraction) for call in model.calls]
        assert min(asked) == ("101 and 1", False)


def test_a_store_of_a_later_release_is_left_alone(model, executor, tmp_path):
    folder = stored_sample(tmp_path / "data")
    with contextlib.closing(sqlite3.connect(folder / "jobs.sqlite")) as database, database:
        database.execute("UPDATE mathvote_format SET version = 99")
    flags = ["--executor", executor.address, *WEB, "--data-dir", folder]
    with start_orchestrator(model.url, *flags) as server:
        with pytest.raises(openai.InternalServerError):
            Customer(server).api.batches.list()
        assert "a newer mathvote wrote the job store" in server.log()
    assert not model.calls
