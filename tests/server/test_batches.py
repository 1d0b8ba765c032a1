"""Files and Batches through the official client, on both stores."""

import codecs
import contextlib
import io
import json
import time
import zipfile
from types import SimpleNamespace

import httpx2
import openai
import openpyxl
import pytest
import sqlalchemy as sa
from openai.types import Batch, FileObject
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from mathvote.gateway.tenants import editing
from tests.jobs import postgres
from tests.jobs.batches import ONE_CALL, Customer, answers_to_sums, faults_of, request, sums
from tests.server.harness import WEB, Tenants
from tests.support.needs import need
from tests.support.processes import eventually, start_orchestrator
from tests.support.scripted import ScriptedModel, adding, refusal

NAMES = ["a", "b", "pages", "expiry", "small", "poor", "slow", "leaver"]


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("batches"), ScriptedModel()
    tenants = Tenants(folder / "tenants.json")
    keys = {name: tenants.add(name) for name in NAMES}
    with editing(tenants.path) as file:
        file.tenants["small"].storage_mb = 1
        file.tenants["poor"].limits.tokens_per_day = 0
        file.tenants["slow"].limits.concurrent_requests = 4
    flags = ["--executor", executor.address, "--tenants", tenants.path, "--max-tokens", 200, *WEB]
    flags += ["--data-dir", folder / "data", "--job-concurrency", 8]
    url = f"sqlite:///{folder}/data/jobs.sqlite"
    with contextlib.ExitStack() as stack:
        stack.callback(model.close)
        if request.param == "postgres":
            need("programs", postgres.programs(), "needs Postgres")
            url = stack.enter_context(postgres.Postgres()).new_database()
            flags += ["--job-store", url]
        server = stack.enter_context(start_orchestrator(model.url, *flags))
        store = sa.create_engine(url.replace("postgresql", "postgresql+psycopg"))
        stack.callback(store.dispose)
        customers = {name: Customer(server, key) for name, key in keys.items()}
        yield SimpleNamespace(
            server=server, model=model, store=store, folder=folder, tenants=tenants, **customers
        )
        assert not faults_of(server), faults_of(server)


@pytest.fixture
def model(site):
    site.model.script, site.model.delay, site.model.calls = adding, 0, []
    return site.model


def sql(site, statement):
    with site.store.begin() as connection:
        result = connection.execute(sa.text(statement))
        return result.all() if result.returns_rows else None


def test_a_chat_batch_goes_through_the_official_client(site, model):
    chat = "/v1/chat/completions"
    lines = [
        request(
            f"q{n}", {"model": "m", "messages": [{"role": "user", "content": f"{n} and 5"}]}, chat
        )
        for n in range(10)
    ]
    created = site.a.submit(lines, chat, metadata={"term": "spring\0"})
    assert (created.status, created.expires_at - created.created_at) == ("validating", 86_400)
    batch = site.a.ended(created)
    Batch.model_validate(batch.to_dict())
    assert (batch.status, batch.error_file_id, batch.errors) == ("completed", None, None)
    assert batch.metadata == {"term": "spring\0"}
    assert batch.request_counts.to_dict() == {"total": 10, "completed": 10, "failed": 0}
    assert batch.created_at <= batch.in_progress_at <= batch.finalizing_at <= batch.completed_at
    assert batch.usage.total_tokens == 110 * len(model.calls)

    output = FileObject.model_validate(site.a.api.files.retrieve(batch.output_file_id).to_dict())
    assert output.purpose == "batch_output"
    assert output.bytes == len(site.a.api.files.content(output.id).content)
    results = site.a.lines(output.id)
    assert [line["custom_id"] for line in results] == [f"q{n}" for n in range(10)]
    for n, line in enumerate(results):
        assert (line["error"], line["response"]["status_code"]) == (None, 200)
        reply = ChatCompletion.model_validate(line["response"]["body"])
        assert reply.solution["answer"] == str(n + 5)
    with pytest.raises(openai.BadRequestError, match="completed, so it cannot be cancelled"):
        site.a.api.batches.cancel(batch.id)


def test_responses_checks_and_grades_are_batches_too(site, model):
    checks = [
        request(str(given), {"question": "2 and 3", "answer": given}, "/v1/check")
        for given in (5, 6)
    ]
    grades = [
        request(given, {"key": "1/2", "answer": given}, "/v1/grade") for given in ("0.5", "2")
    ]
    asked = [request("r", {"model": "m", "input": "2 and 3"}, "/v1/responses")]
    responses = site.a.ended(site.a.submit(asked, "/v1/responses"))
    (line,) = site.a.lines(responses.output_file_id)
    assert "5" in Response.model_validate(line["response"]["body"]).output_text
    assert responses.usage.total_tokens == 110 * len(model.calls)
    batches = [site.a.submit(checks, "/v1/check"), site.a.submit(grades, "/v1/grade")]
    lines = [line for each in batches for line in site.a.lines(site.a.ended(each).output_file_id)]
    verdicts = [line["response"]["body"]["verdict"] for line in lines]
    assert verdicts == ["confirmed", "disputed", "correct", "incorrect"]


def test_a_bad_line_fails_alone_with_its_number_and_cause(site, model):
    first, last = (line.encode() for line in sums(2))
    bad = {
        b'{"custom_id": "x",': "not valid JSON",
        b"[1]": "not a JSON object",
        b'{"body": {}}': "needs a custom_id",
        first: "line 1 has the same custom_id",
        request("url", {}, "/v1/check").encode(): "must be the batch's endpoint",
        b'{"custom_id": "get", "method": "GET", "body": {}}': "must be POST",
        b'{"custom_id": "\xff"}': "not in UTF-8",
        b'{"custom_id": "deep", "body": {"a": %s}}' % (b"[" * 99 + b"]" * 99): "nested",
        b"[" * 100_000: "not valid JSON",
        request("long", {"question": "1" * 600_000}).encode(): "longer than",
        request("\0\ud800", {"problem": "\0"}).encode(): "question is wrong",
        request("empty", {"question": " "}).encode(): "question",
    }
    content = codecs.BOM_UTF8 + b"\r\n".join([first, b"", *bad, last, b""])
    batch = site.a.ended(site.a.submit(content))
    assert (batch.status, site.a.answers(batch)) == ("completed", answers_to_sums(2))
    assert batch.request_counts.to_dict() == {"total": 14, "completed": 2, "failed": 12}
    errors = site.a.lines(batch.error_file_id)
    for line, (found, cause) in enumerate(zip(errors, bad.values(), strict=True), start=3):
        assert found["error"]["line"] == line
        assert found["error"]["message"].startswith(f"line {line}: ")
        assert cause in found["error"]["message"]
    assert (errors[-2]["custom_id"], errors[-2]["response"]["status_code"]) == ("\0\ud800", 400)
    assert [error.line for error in batch.errors.data] == list(range(3, 13))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no requests"),
        (sums(1)[0].encode("utf-16"), "UTF-16"),
        (b"a,b\n1,2", "not valid JSON"),
    ],
    ids=["empty", "utf-16", "no json"],
)
def test_a_file_with_no_usable_line_fails(site, content, cause):
    batch = site.a.ended(site.a.submit(content))
    assert (batch.status, batch.output_file_id) == ("failed", None)
    assert batch.failed_at
    assert cause in batch.errors.data[0].message


def test_a_tenant_sees_nothing_of_another(site, model):
    batch, other = site.a.ended(site.a.submit(sums(1))), site.b.api
    for call in (other.files.retrieve, other.files.content, other.files.delete):
        for file_id in (batch.input_file_id, batch.output_file_id, "file-\0"):
            with pytest.raises(openai.NotFoundError):
                call(file_id)
    for call in (other.batches.retrieve, other.batches.cancel):
        with pytest.raises(openai.NotFoundError):
            call(batch.id)
    with pytest.raises(openai.NotFoundError):
        other.batches.create(
            input_file_id=batch.input_file_id, endpoint="/v1/solve", completion_window="24h"
        )
    assert [*other.files.list(), *other.batches.list()] == []
    with pytest.raises(openai.AuthenticationError):
        Customer(site.server, "wrong").api.files.list()
    assert site.a.answers(batch) == answers_to_sums(1)


def test_lists_come_in_pages(site, model):
    batches, api = [site.pages.ended(site.pages.submit(sums(1))) for _ in range(3)], site.pages.api
    assert [each.id for each in api.batches.list(limit=2)] == [each.id for each in batches[::-1]]
    assert (api.batches.list(limit=2).has_more, api.batches.list(limit=3).has_more) == (True, False)
    inputs = api.files.list(limit=1, order="asc", purpose="batch")
    assert [file.id for file in inputs] == [batch.input_file_id for batch in batches]
    assert len(list(api.files.list(limit=4))) == 6


def test_cancelling_keeps_what_was_paid_for_and_deleting_leaves_nothing(site, model):
    model.delay = 0.2
    batch = site.a.submit(sums(300, start=777_000))
    site.a.when(batch, lambda now: now.request_counts.completed)
    with pytest.raises(openai.BadRequestError, match="is working on this file"):
        site.a.api.files.delete(batch.input_file_id)
    assert site.a.api.batches.cancel(batch.id).status == "cancelling"
    batch = site.a.ended(batch)
    answers, errors = site.a.answers(batch), site.a.lines(batch.error_file_id)
    assert (batch.status, {each["error"]["code"] for each in errors}) == (
        "cancelled",
        {"batch_cancelled"},
    )
    assert len(answers) == len(model.calls) == batch.request_counts.completed == 300 - len(errors)
    assert site.a.api.batches.cancel(batch.id).status == "cancelled"

    for file_id in (batch.input_file_id, batch.output_file_id, batch.error_file_id):
        assert site.a.api.files.delete(file_id).deleted
        assert not sql(site, f"SELECT 1 FROM mathvote_file_pieces WHERE file_id = '{file_id}'")
    for table in ("mathvote_job_rows", "mathvote_job_replies"):
        assert not sql(site, f"SELECT 1 FROM {table} WHERE job_id = '{batch.id}'")
    for path in (site.folder / "data").glob("jobs.sqlite*"):
        assert b"777000 and 1" not in path.read_bytes()


def test_jobs_and_files_expire(site, model):
    model.delay, api = 0.2, site.expiry.api
    hour = {"anchor": "created_at", "seconds": 3600}
    brief = site.expiry.upload(b"x", expires_after=hour)
    batch = site.expiry.submit(sums(900), output_expires_after=hour)
    usual = api.files.retrieve(batch.input_file_id)
    assert [each.expires_at - each.created_at for each in (brief, usual)] == [3600, 30 * 86_400]
    site.expiry.when(batch, lambda now: now.request_counts.completed)

    past = f"SET expires_at = {int(time.time()) - 1} WHERE tenant = 'expiry'"
    sql(site, f"UPDATE mathvote_files {past}")
    assert [file.id for file in api.files.list()] == [usual.id]  # A job is working on that one.
    sql(site, f"UPDATE mathvote_jobs {past}")
    batch = site.expiry.ended(batch)
    errors, output = (
        site.expiry.lines(batch.error_file_id),
        api.files.retrieve(batch.output_file_id),
    )
    assert (batch.status, errors[-1]["error"]["code"]) == ("expired", "batch_expired")
    assert len(errors) + len(site.expiry.answers(batch)) == 900
    assert output.expires_at - output.created_at == 3600

    sql(site, f"UPDATE mathvote_files {past}")
    sql(site, f"UPDATE mathvote_jobs {past.replace('expires_at', 'forget_at')}")
    eventually(lambda: not sql(site, "SELECT 1 FROM mathvote_files WHERE tenant = 'expiry'"))
    assert list(api.batches.list()) == []


def test_storage_has_a_quota(site):
    content = bytes(range(256)) * 2400
    first = site.small.upload(content)
    assert site.small.api.files.content(first.id).content == content
    with pytest.raises(openai.RateLimitError, match="of its 1 MiB of storage"):
        site.small.upload(content)

    def undeclared():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
        yield from [content] * 2

    assert post_form(site, site.small, undeclared()).json()["error"]["reason"] == "STORAGE_LIMIT"
    site.small.api.files.delete(first.id)
    assert [site.small.upload(content).id] == [file.id for file in site.small.api.files.list()]


def post_form(site, customer, content):
    headers = {"authorization": f"Bearer {customer.key}"}
    headers["content-type"] = "multipart/form-data; boundary=b"
    url = f"{site.server.web}/v1/files"
    return httpx2.post(url, content=content, headers=headers, trust_env=False, timeout=60)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (b"", "breaks off"),
        (b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nabc', "breaks off"),
        (b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nabc\r\n--b--', "purpose"),
        (b'--b\r\nContent-Disposition: form-data; name="purpose"\r\n\r\nbatch\r\n--b--', "`file`"),
        (b"--b\r\nno header\r\n\r\n", "malformed"),
        (b"--b\r\nA: b\r\n\r\n" + b"x" * 999, "too long"),
    ],
)
def test_a_malformed_upload_leaves_nothing(site, form, cause):
    response = post_form(site, site.b, form)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (400, True)
    assert not sql(site, "SELECT 1 FROM mathvote_files WHERE tenant = 'b'")


def test_a_job_out_of_quota_waits_and_says_why(site, model):
    batch = site.poor.when(site.poor.submit(sums(20)), lambda now: now.waiting)
    assert (batch.status, batch.waiting["reason"]) == ("in_progress", "TOKEN_LIMIT")
    assert "model tokens a day" in batch.waiting["message"]
    assert site.a.answers(site.a.ended(site.a.submit(sums(3)))) == answers_to_sums(3)
    with editing(site.tenants.path) as file:
        file.tenants["poor"].limits.tokens_per_day = None
    batch = site.poor.ended(batch)
    assert (site.poor.answers(batch), batch.waiting) == (answers_to_sums(20), None)


def test_a_job_leaves_its_tenant_room_for_a_call(site, model):
    model.delay = 0.1
    batch = site.slow.submit(sums(30))
    site.slow.when(batch, lambda now: now.request_counts.completed)
    asked = {"question": "1 and 1", "options": ONE_CALL}
    assert site.slow.api.post("/solve", body=asked, cast_to=object)["answer"] == "2"
    assert site.slow.answers(site.slow.ended(batch)) == answers_to_sums(30)


def test_revoking_a_key_stops_its_job(site, model):
    model.delay = 0.2
    with editing(site.tenants.path) as file:
        successor = Customer(site.server, file.issue("leaver"))
    batch = site.leaver.submit(sums(900))
    with editing(site.tenants.path) as file:
        file.revoke(site.leaver.key)
    eventually(lambda: refuses(site.leaver))
    assert "revoked" in successor.when(batch, lambda now: now.waiting).waiting["message"]
    successor.api.batches.cancel(batch.id)
    assert successor.ended(batch).request_counts.completed < 900


def refuses(customer):
    try:
        customer.api.batches.list()
    except openai.AuthenticationError:
        return True
    return False


def test_an_outage_is_waited_out_but_a_row_that_always_breaks_fails_alone(site, model):
    model.script = lambda call: refusal(401, "The provider's key is wrong.")
    batch = site.a.when(site.a.submit(sums(4, start=10)), lambda now: now.waiting)
    assert (batch.waiting["reason"], batch.request_counts.failed) == ("MODEL_UNAVAILABLE", 0)
    broken = refusal(500, "It broke.", retry_after="3600")
    model.script = lambda call: broken if "12 and" in call.question else adding(call)
    batch = site.a.ended(batch)
    (error,) = site.a.lines(batch.error_file_id)
    assert (error["custom_id"], error["response"]["status_code"]) == ("row-12", 503)
    assert batch.request_counts.completed == 3


def test_a_workbook_comes_back_whole_and_its_warnings_come_first(site, model):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["Question", "Answer"], ["1 and 2", 3], ["3 and 4", 8], ["5 and 6", "=A1"]):
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept"
    book.save(content)
    seen = []
    model.script = lambda call: seen.append(sql(site, WARNED)) or adding(call)
    batch = site.a.ended(site.a.submit(content.getvalue(), "/v1/check", "Wöche 1.xlsx"))
    assert batch.tally == {"confirmed": 1, "disputed": 1, "unsure": 1}
    assert "row 4" in batch.warnings[0]
    assert json.loads(seen[0][0][0]) == batch.warnings
    assert site.a.api.files.retrieve(batch.output_file_id).filename == "Wöche 1-checked.xlsx"
    checked = openpyxl.load_workbook(
        io.BytesIO(site.a.api.files.content(batch.output_file_id).read())
    )
    header, *rows = checked.active.values
    column = header.index("mathvote_check")
    assert [row[column] for row in rows] == ["confirmed", "disputed", "unsure"]
    assert (checked["Notes"]["A1"].value, rows[2][1]) == ("kept", "=A1")


def test_a_workbook_that_unpacks_hugely_fails_before_it_is_parsed(site, model):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(11 * 2**20))
    batch = site.a.ended(site.a.submit(content.getvalue(), name="large.xlsx"))
    assert (batch.status, model.calls) == ("failed", [])
    assert "unpacks to over 10 MiB" in batch.errors.data[0].message


WARNED = "SELECT warnings FROM mathvote_jobs WHERE filename LIKE '%.xlsx'"
