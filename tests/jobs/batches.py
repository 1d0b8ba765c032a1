"""A tenant that uses Files and Batches through the official client."""

import json

import httpx2
import openai
from openai.types import Batch

from tests.support.processes import Service, eventually

ENDED = ("completed", "failed", "expired", "cancelled")
# One call a row, and no executor.
ONE_CALL = {"tools": ["cot"], "max_calls": 1}


def request(custom_id, body, url="/v1/solve"):
    return json.dumps({"custom_id": custom_id, "method": "POST", "url": url, "body": body})


def sums(count: int, options: dict = ONE_CALL, start: int = 0) -> list[str]:
    """Requests whose answers are `number + 1`."""
    return [
        request(f"row-{number}", {"question": f"{number} and 1", "options": options})
        for number in range(start, start + count)
    ]


def answers_to_sums(count: int, start: int = 0) -> list[tuple[str, str]]:
    return [(f"row-{number}", str(number + 1)) for number in range(start, start + count)]


class Customer:
    def __init__(self, server: Service, key: str = "none") -> None:
        self.key = key
        self.api = openai.OpenAI(
            base_url=f"{server.web}/v1",
            api_key=key,
            max_retries=0,
            http_client=httpx2.Client(trust_env=False, timeout=120),
        )

    def upload(self, content, name="in.jsonl", **more):
        if isinstance(content, list):
            content = "\n".join(content).encode()
        return self.api.files.create(file=(name, content), purpose="batch", **more)

    def submit(self, content, endpoint="/v1/solve", name="in.jsonl", **more) -> Batch:
        file = self.upload(content, name)
        more = {"completion_window": "24h"} | more
        return self.api.batches.create(input_file_id=file.id, endpoint=endpoint, **more)

    def when(self, batch, condition, seconds=120) -> Batch:
        """The batch, once it meets the condition."""

        def poll():
            now = self.api.batches.retrieve(batch.id)
            return condition(now) and now

        return eventually(poll, seconds)

    def ended(self, batch, seconds=120) -> Batch:
        return self.when(batch, lambda now: now.status in ENDED, seconds)

    def lines(self, file_id):
        text = self.api.files.content(file_id).text if file_id else ""
        return list(map(json.loads, text.splitlines()))

    def answers(self, batch) -> list[tuple[str, str]]:
        lines = self.lines(batch.output_file_id)
        return [(line["custom_id"], line["response"]["body"]["answer"]) for line in lines]


def faults_of(server):
    """The first internal error in the server's log, or what is not in its format, if any."""
    if strays := [line for line in server.log().split("\n")[:-1] if not line.startswith("{")]:
        return "\n".join(strays)
    faults = (each for each in server.entries() if "exception" in each)
    return next((f"{each['traceback']}{each['exception']}" for each in faults), "")
