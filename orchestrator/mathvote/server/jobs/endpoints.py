"""Answers a job's row just as the route that it names answers a request."""

import json
import time
from functools import partial
from typing import Any

import pydantic

from mathvote.checking.check import Submission
from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.jobs.durable.acting import ActingRow
from mathvote.jobs.durable.records import Result
from mathvote.models.backend import HARMLESS_QUESTION
from mathvote.server import schemas
from mathvote.server.http.refusals import plain_shape, refusal
from mathvote.server.openai.chat import ChatRequest, complete_chat
from mathvote.server.openai.errors import error_shape
from mathvote.server.openai.responses import ResponsesRequest, create_response

_CHAT, _RESPONSES = "/v1/chat/completions", "/v1/responses"


class Endpoints:
    """The routes that a batch can have, without HTTP."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def answer(self, url: str, body: dict[str, Any], row: ActingRow) -> Result:
        """Raises Unavailable for what may pass, such as an outage or the end of a quota."""
        record = Record({"x-request-id": row.id}, time.monotonic(), job=row)
        try:
            response = await self._respond(url, body, record)
        except pydantic.ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = ".".join(str(part)[:40] for part in first["loc"]) or "the body"
            return self.refusal(url, BadInput(f"{where} is wrong: {first['msg']}"), row)
        except MathvoteError as error:
            if isinstance(error, Unavailable) and error.reason != "TOO_LARGE":
                raise
            return self.refusal(url, error, row)
        usage = response.get("usage") or response.get("solution", {}).get("usage", {})
        return Result(
            status_code=200,
            body=response,
            input_tokens=usage.get("prompt_tokens", usage.get("input_tokens", 0)),
            output_tokens=usage.get("completion_tokens", usage.get("output_tokens", 0)),
        )

    def harmless(self, url: str, body: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """A request to the same models whose question cannot be the cause of a failure."""
        if url == _CHAT:
            return url, body | {"messages": [{"role": "user", "content": HARMLESS_QUESTION}]}
        if url == _RESPONSES:
            return url, body | {"input": HARMLESS_QUESTION}
        return "/v1/solve", {"question": HARMLESS_QUESTION, "options": body.get("options", {})}

    def refusal(self, url: str, error: MathvoteError, row: ActingRow) -> Result:
        """The result of a row that fails with `error`."""
        response = refusal(
            error, row.id, error_shape if url in (_CHAT, _RESPONSES) else plain_shape
        )
        return Result(
            status_code=response.status_code,
            body=json.loads(bytes(response.body)),
            fault_code=error.reason.lower(),
            fault=str(error),
        )

    async def _respond(self, url: str, body: dict[str, Any], record: Record) -> dict[str, Any]:
        gateway = self._gateway
        if url == _CHAT:
            return await complete_chat(gateway, record, ChatRequest.model_validate(body))
        if url == _RESPONSES:
            return await create_response(gateway, record, ResponsesRequest.model_validate(body))
        if url == "/v1/solve":
            solve = schemas.SolveRequest.model_validate(body)
            return (await gateway.solve(record, solve.question, solve.options.chosen())).to_dict()
        if url == "/v1/check":
            check = schemas.CheckRequest.model_validate(body)
            submit = partial(
                Submission.read, check.question, check.answer, check.working, check.hint
            )
            return (await gateway.check(record, submit, check.options.chosen())).to_dict()
        grade = schemas.GradeRequest.model_validate(body)
        return (await gateway.grade(record, *grade.texts())).to_dict()
