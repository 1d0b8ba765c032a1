"""A scripted OpenAI-compatible server, for edge cases and load. It is no model.

It uses the standard library alone, so that it also runs inside the project's images:
python scripted.py HOST PORT [SECONDS_FOR_EACH_CALL]
"""

import asyncio
import contextlib
import json
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Call:
    body: dict[str, Any]
    headers: dict[str, str]
    path: str = ""

    @property
    def tool(self) -> str:
        first = self.body["messages"][0]["content"]
        return "code" if "Python" in first else "math" if "patterns" in first else "cot"

    @property
    def last(self) -> str:
        return str(self.body["messages"][-1]["content"])

    @property
    def is_extraction(self) -> bool:
        return self.last.startswith("Give only")

    @property
    def is_repair(self) -> bool:
        return self.last.startswith("That failed")

    @property
    def question(self) -> str:
        return str(
            self.body["messages"][-3 if self.is_extraction or self.is_repair else -1]["content"]
        )


@dataclass
class Response:
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def completion(content: Any, finish: str = "stop", **message: Any) -> Response:
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    return Response({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def refusal(status: int, message: str, **headers: str) -> Response:
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response({"error": {"message": message}}, status, names)


def error(status: int, message: str, **fields: Any) -> Response:
    """A refusal in OpenAI's envelope, with fields such as `code` and `param`."""
    return Response({"error": {"message": message, **fields}}, status)


def saying(tool: str, answer: object) -> str:
    """A reply that leads `tool` to `answer`."""
    return {
        "math": f"Symbols:{{a: {answer}}}\npatterns = a",
        "code": f"result = {answer}",
        "cot": f"Therefore, the final answer is {answer}.",
    }[tool]


def adding(call: Call) -> str:
    """Every tool gives the sum of the question's whole numbers."""
    return saying(call.tool, sum(map(int, re.findall(r"\d+", call.question[-2000:]))))


class ScriptedModel:
    """Set `script` and `delay` at any time. `abandoned` counts callers that hung up early."""

    def __init__(
        self, host: str = "127.0.0.1", port: int = 0, delay: float = 0, tls: Any = None
    ) -> None:
        self.script: Callable[[Call], str | Response] = adding
        self.delay = delay
        self.calls: list[Call] = []
        self.recording = True
        self.abandoned = 0
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        starting = asyncio.start_server(self._serve, host, port, backlog=4096, ssl=tls)
        self._server = self._loop.run_until_complete(starting)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://{host}:{self.port}/v1"
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def answers(self, **by_tool: object) -> None:
        self.script = lambda call: saying(call.tool, by_tool[call.tool])

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stop.wait())
            self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = (OSError, EOFError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*ends):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                response = Response({"data": []})
                if body:
                    response = self._respond(Call(json.loads(body), headers, first.split()[1]))
                    if self.delay and await self._hangs_up(reader):
                        self.abandoned += 1
                        return
                writer.write(_encode(response))

    def _respond(self, call: Call) -> Response:
        if self.recording:
            self.calls.append(call)
        reply = self.script(call)
        return completion(reply) if isinstance(reply, str) else reply

    async def _hangs_up(self, reader: asyncio.StreamReader) -> bool:
        try:
            async with asyncio.timeout(self.delay):
                await reader.read(1)
        except TimeoutError:
            return False
        return True


def _encode(response: Response) -> bytes:
    body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
    headers = {"content-type": "application/json", "content-length": len(body), **response.headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {response.status} Scripted\r\n{lines}\r\n".encode() + body


if __name__ == "__main__":
    model = ScriptedModel(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else 0)
    model.recording = False
    print(f"listening on {model.url}", flush=True)
    threading.Event().wait()
