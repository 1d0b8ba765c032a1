"""A plain client of ExecutorService, with no retries to hide anything."""

from datetime import timedelta
from typing import Any

import grpc

from mathvote_proto import executor_pb2 as pb
from mathvote_proto.executor_pb2_grpc import ExecutorServiceStub

_LARGE_RESPONSES = ("grpc.max_receive_message_length", 40 << 20)


class Sandbox:
    def __init__(self, address: str, credentials: Any = None, name: str | None = None) -> None:
        options = [_LARGE_RESPONSES, *([("grpc.ssl_target_name_override", name)] if name else [])]
        self.channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        self.stub: Any = ExecutorServiceStub(self.channel)

    def start(
        self, code: str, seconds: float | None = None, deadline: float = 120, **fields: Any
    ) -> Any:
        return self.stub.Execute.future(_request(code, seconds, fields), timeout=deadline)

    def run(self, code: str, seconds: float | None = None, **fields: Any) -> Any:
        return self.stub.Execute(_request(code, seconds, fields), timeout=120)

    def run_many(
        self, code: str, inputs: list[str], seconds: float = 30, **fields: Any
    ) -> list[Any]:
        request = pb.ExecuteManyRequest(
            program=_request(code, seconds, {}), inputs=inputs, **fields
        )
        return list(self.stub.ExecuteMany(request, timeout=120).runs)

    def describe(self) -> Any:
        return self.stub.DescribeSandbox(pb.DescribeSandboxRequest(), timeout=30)


def _request(code: str, seconds: float | None, fields: dict[str, Any]) -> Any:
    timeout: Any = None if seconds is None else timedelta(seconds=seconds)
    return pb.ExecuteRequest(code=code, timeout=timeout, **fields)


def status(response: Any) -> str:
    return str(pb.RunStatus.Name(response.status)).removeprefix("RUN_STATUS_").lower()
