"""One way to call for each protocol, with that protocol's usual client. `solve` and `run` give the
answer, or else the reason of the refusal.
"""

import json
import re
import ssl
from contextlib import asynccontextmanager

import grpc
import httpx2
import mcp
import openai
from mcp.client.streamable_http import streamable_http_client

from mathvote.transport.channels import error_details
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub


class Protocol:
    def __init__(self, server, key=None, ca=None):
        self.server, self.key, self.ca = server, key, ca
        self.headers = {"authorization": f"Bearer {key}"} if key else {}

    def http(self, **options):
        verify = ssl.create_default_context(cafile=self.ca) if self.ca else False
        return httpx2.AsyncClient(
            base_url=self.server.web,
            headers=self.headers,
            verify=verify,
            trust_env=False,
            timeout=60,
            **options,
        )


class Grpc(Protocol):
    async def solve(self, question):
        return await self._call("Solve", pb.SolveRequest(question=question), "answer")

    async def run(self, code, stdin=""):
        return await self._call("Run", pb.RunRequest(code=code, stdin=stdin), "stdout")

    async def check(self, question, answer):
        return await self._call(
            "Check", pb.CheckRequest(question=question, answer=answer), "verdict"
        )

    async def _call(self, name, request, field):
        address = self.server.address
        credentials = self.ca and grpc.ssl_channel_credentials(self.ca.read_bytes())
        channel = (
            grpc.aio.secure_channel(address, credentials)
            if self.ca
            else grpc.aio.insecure_channel(address)
        )
        async with channel:
            try:
                method = getattr(SolverServiceStub(channel), name)
                return getattr(await method(request, metadata=tuple(self.headers.items())), field)
            except grpc.aio.AioRpcError as error:
                return error_details(error)[0]


class Json(Protocol):
    async def solve(self, question):
        return await self.post("/v1/solve", "answer", question=question)

    async def run(self, code, stdin=""):
        return await self.post("/v1/run", "stdout", code=code, stdin=stdin)

    async def check(self, question, answer):
        return await self.post("/v1/check", "verdict", question=question, answer=answer)

    async def post(self, path, field, **body):
        async with self.http() as client:
            response = await client.post(path, json=body)
        return response.json()[field if response.status_code == 200 else "reason"]


class Events(Json):
    async def post(self, path, field, **body):
        async with self.http() as client:
            response = await client.post(path, json=body, headers={"accept": "text/event-stream"})
        last = json.loads(response.text.rpartition("data: ")[2])
        return last["reason" if "error" in last else field]


class Fusion(Json):
    async def run(self, code, stdin=""):
        result = await self.post(
            "/run_code", "run_result", code=code, stdin=stdin, language="python"
        )
        return result["stdout"] if isinstance(result, dict) else result


class Chat(Protocol):
    stream = False

    def client(self):
        return openai.AsyncOpenAI(
            base_url=f"{self.server.web}/v1",
            api_key=self.key or "none",
            max_retries=0,
            http_client=self.http(),
        )

    async def solve(self, question):
        messages = [{"role": "user", "content": question}]
        async with self.client() as client:
            try:
                reply = await client.chat.completions.create(
                    model="any", messages=messages, stream=self.stream
                )
                return ([each async for each in reply][-1] if self.stream else reply).solution[
                    "answer"
                ]
            except openai.APIError as error:
                return error.body["reason"]


class ChatStream(Chat):
    stream = True


class Mcp(Protocol):
    mode = "auto"

    @asynccontextmanager
    async def client(self, **options):
        async with (
            self.http(**options) as http,
            mcp.Client(
                streamable_http_client(f"{self.server.web}/mcp", http_client=http), mode=self.mode
            ) as client,
        ):
            yield client

    async def solve(self, question):
        return await self._call("solve", "answer", question=question)

    async def run(self, code, stdin=""):
        return await self._call("run_python", "stdout", code=code, stdin=stdin)

    async def check(self, question, answer):
        return await self._call("check", "verdict", question=question, answer=answer)

    async def _call(self, tool, field, **arguments):
        refusals = []

        async def note(response):
            if response.status_code == 401:
                refusals.append(json.loads(await response.aread())["reason"])

        try:
            async with self.client(event_hooks={"response": [note]}) as client:
                await client.list_tools()
                result = await client.call_tool(tool, arguments)
        except Exception:
            if not refusals:
                raise
            return refusals[0]
        if result.is_error:
            return re.search(r"\((\w+)\)$", result.content[0].text)[1]
        return result.structured_content[field]


class OlderMcp(Mcp):
    """With the handshake that versions before 2026 begin with."""

    mode = "legacy"


SOLVING = (Grpc, Json, Events, Chat, ChatStream, Mcp, OlderMcp)
CHECKING = (Grpc, Json, Events, Mcp)
RUNNING = (Grpc, Json, Fusion, Mcp)
