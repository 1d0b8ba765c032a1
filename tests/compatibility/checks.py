"""Each check does the same with a release and with a later version, and lists what has changed."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from tests.compatibility.versions import Version
from tests.support.needs import need_programs
from tests.support.scripted import ScriptedModel, adding, refusal, saying

# These differ from one call to the next, or are words for people. Only their types must stay.
_VARYING = ("seconds", "median_seconds", "request_id", "error", "detail", "out", "prompts", "work")
_VARYING += ("prompt_tokens", "cpu_seconds")
_PROBLEMS = 8
# The changelog gives the reason for each.
_NEW_DEFAULTS = (
    "/model/embeddedResources/requests/memory ",
    "/orchestrator/resources/",
    "/valkey/persistence/enabled ",
    "/web/ingress/annotations/nginx.ingress.kubernetes.io/proxy-body-size ",
)


def changes(old, new, place=""):
    """What `new` lacks of `old`, or has with another value. Additions are no change."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{place}/{name} is gone"
            elif name not in _VARYING or type(value) is not type(new[name]):
                yield from changes(value, new[name], f"{place}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{place}/{index}")
    elif old != new:
        yield f"{place} was {old!r}, and is {new!r}"


def _script(call):
    if call.question == "a fault":
        return "result = 1 / 0" if call.tool == "code" else saying(call.tool, len(call.tool))
    if call.question == "a time":
        return "The answer is 12:30."
    if call.question == "a length":
        return "The answer is 2.50 m." if call.tool == "cot" else saying(call.tool, 2.5)
    return adding(call)


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@dataclass
class Baseline:
    """What a release does. Each part is worked out once, and each method compares `later` to it."""

    release: Version
    model: ScriptedModel
    executor: str
    folder: Path

    def __post_init__(self):
        self.model.script = _script
        self._executor = f"--executor={self.executor}"
        self._flags = [f"--base-url={self.model.url}", "--model=scripted", self._executor]
        self._file = self.folder / "problems.csv"
        rows = (f"{n} and 100,{n + 100 + (n < 2)}\n" for n in range(_PROBLEMS))
        self._file.write_text("question,answer\n" + "".join(rows), "utf-8")

    def json_fields(self, later, scratch):
        return list(changes(self._printed, self._print_json(later, scratch)))

    @cached_property
    def _printed(self):
        return self._print_json(self.release, self.folder)

    def _print_json(self, version, folder):
        (folder / "program.py").write_text("print(1)\nresult = 2", "utf-8")
        out, flags = folder / "out.jsonl", self._flags
        return {
            "solve": version.json("solve", "a fault", "--strategy=paper", *flags),
            "mistake": version.json("solve", "1 and 2", "--shots=99", *flags),
            "exec": version.json("exec", folder / "program.py", self._executor),
            "doctor": version.json("doctor", *flags),
            "estimate": version.json("eval", self._file, "--dry-run", *flags),
            "file": version.json(
                "solve", "--file", self._file, "--out", out, "--expected=answer", *flags
            ),
            "rows": _lines(out),
        }

    def chart_values(self, later, scratch):
        """Every value keeps its name and default, and the release's values still install."""
        need_programs("helm")
        old, new = (version.chart / "values.yaml" for version in (self.release, later))
        changed = changes(*(yaml.safe_load(path.read_bytes()) for path in (old, new)))
        found = [each for each in changed if not each.startswith(_NEW_DEFAULTS)]
        command = ["helm", "template", "mathvote", later.chart, "--values", old]
        done = subprocess.run(command, capture_output=True, text=True)
        return found + ([done.stderr] if done.returncode else [])

    def client_and_tenants(self, later, scratch):
        """The release's client, with a key from its tenants' file, calls the later server."""
        return list(changes(self._served, self._call(later)))

    @cached_property
    def _served(self):
        return self._call(self.release)

    @cached_property
    def _key(self):
        self.release.command("tenants", "add", "school", self._tenants)
        return self.release.command("keys", "issue", "school", self._tenants).stdout.strip()

    @property
    def _tenants(self):
        return f"--tenants={self.folder / 'tenants.json'}"

    def _call(self, version):
        key = self._key
        listed = {name: version.json(name, "list", self._tenants) for name in ("tenants", "keys")}
        for each in listed["keys"].get("keys", ()):
            each.pop("last_used", None)  # The release's own calls set it.
        if "error" in listed["tenants"]:
            return listed
        with version.serve(*self._flags, self._tenants) as server:
            return listed | self.release.script("call_server.py", server.address, key)

    def finished_run(self, later, scratch):
        """It reports the same, and running it again asks the model nothing."""
        run = shutil.copytree(self._finished, scratch / "run")
        asked = len(self.model.calls)
        found = changes(self._reported, self._report(later, run))
        again = changes(self._reported["summary"], self._evaluate(later, run))
        return [*found, *again, *["the model was asked again"] * (len(self.model.calls) > asked)]

    @cached_property
    def _finished(self):
        assert self._evaluate(self.release, self.folder / "finished")["problems"] == _PROBLEMS
        return self.folder / "finished"

    @cached_property
    def _reported(self):
        return self._report(self.release, self._finished)

    def _report(self, version, run):
        compared = version.command("compare", run, run, "--second-priority=cot", "--json").stdout
        return {
            "summary": version.json("report", run),
            "results": _lines(run / "results.jsonl"),
            "comparison": json.loads(compared.replace(str(run), "RUN")),
        }

    def half_done_run(self, later, scratch):
        """It ends as a run that was never stopped, and no solved problem is asked again."""
        expected = self._reported["summary"].copy()
        if "older_prompts" in expected:  # They have been reworded since the latest release.
            expected["older_prompts"] = _PROBLEMS // 2
        run = shutil.copytree(self._half_done, scratch / "run")
        asked = len(self.model.calls)
        found = list(changes(expected, self._evaluate(later, run)))
        questions = {call.question for call in self.model.calls[asked:]}
        return found + [f"{each} was asked again" for each in questions if int(each[0]) % 2 == 0]

    @cached_property
    def _half_done(self):
        def half_down(call):
            down = int(call.question[0]) % 2 and call.tool == "cot"
            return refusal(503, "down", retry_after="3600") if down else adding(call)

        self.model.script = half_down
        summary = self._evaluate(self.release, self.folder / "half")
        self.model.script = _script
        assert summary["pending"] == _PROBLEMS / 2
        return self.folder / "half"

    def _evaluate(self, version, run):
        return version.json("eval", self._file, "--out", run, *self._flags)
