"""Who did what: log lines, audit records, and what revoking a key does."""

import json

import httpx2

from mathvote_proto import solver_pb2 as pb
from tests.server.harness import WEB, Caller, outcome
from tests.support.processes import ROOT, eventually, mathvote


def test_revoking_a_key_stops_its_work_and_leaves_records(replica, tenants, model):
    def command(*arguments):
        return mathvote(*arguments, "--tenants", tenants.path).stdout.strip()

    def audited():
        return [each for each in server.entries() if "audit" in each]

    key = tenants.add("a", sandbox={})
    other = command("keys", "issue", "a", "--label=tutor")
    server, key_id = replica("--log-level=error"), key.split("_")[1]
    caller, model.delay = Caller(server, key), 60
    sleep = pb.RunRequest(code="import time; time.sleep(4)")
    calls = [caller.stub.Run.future(sleep, metadata=caller.metadata) for _ in range(100)]
    calls.append(caller.start())
    spared = Caller(server, other).start()
    eventually(lambda: len(model.calls) == 4)
    command("tenants", "set", "a", "--storage-mb=5")
    command("keys", "revoke", key_id)
    assert {outcome(call) for call in calls[-50:]} == {"API_KEY_INVALID"}
    eventually(lambda: model.abandoned == 2)
    assert not spared.done()
    spared.cancel()

    for refused in (key, "mv_wrong", None):
        assert Caller(server, refused).outcome() == "API_KEY_INVALID"
    refusals = [each for each in audited() if "cause" in each]
    assert {(each["cause"], each["key_id"], each["client"]) for each in refusals} == {
        ("revoked", key_id, "127.0.0.1"),
        ("unknown", "", "127.0.0.1"),
        ("missing", "", "127.0.0.1"),
    }
    changed, revoked = audited()[:2]
    assert (changed["audit"], changed["after"]["storage_mb"]) == ("tenant_changed", 5)
    assert (revoked["audit"], revoked["key_id"]) == ("key_revoked", key_id)

    command("tenants", "remove", "a")
    text = tenants.path.with_name("tenants.audit.jsonl").read_text("utf-8")
    sample = (ROOT / "tests/formats/tenants-audit-v1.jsonl").read_text("utf-8")
    ours, theirs = (list(map(json.loads, each.splitlines())) for each in (text, sample))
    assert [(each["audit"], *each) for each in ours] == [(each["audit"], *each) for each in theirs]
    assert not any(secret in text + server.log() for secret in (key[12:], "sha256", "mv_wrong"))


def test_a_requests_line_names_its_key_and_its_client(replica, tenants):
    key = tenants.add("a")
    server = replica(*WEB, "--trusted-proxy", "127.0.0.0/8")
    assert Caller(server, key).outcome() == "5"
    headers = {"authorization": f"Bearer {key}", "x-forwarded-for": "203.0.113.9, 198.51.100.7"}
    httpx2.post(f"{server.web}/v1/solve", json={"question": "1"}, headers=headers, trust_env=False)
    lines = [(e["key_id"], e["client"]) for e in server.entries() if e["message"] == "solve"]
    assert lines == [(key.split("_")[1], client) for client in ("127.0.0.1", "198.51.100.7")]
