"""What one replica serves as its load rises to five times its capacity, and how fast it refuses.

Requests arrive at a fixed rate, whatever becomes of the earlier ones. The model is scripted, and
takes 1 s a call. Each rate is counted over a window that opens once the load is steady.
"""

import asyncio
import struct
import sys
import time
from dataclasses import dataclass, field
from statistics import median

from benchmarks.measures import p99
from benchmarks.service import cpu_seconds
from mathvote.system import addresses
from mathvote_proto import solver_pb2 as pb
from tests.support import scripted
from tests.support.processes import Service, start_executor, start_orchestrator

LEAD_SECONDS, WINDOW_SECONDS = 4, 8
RISING_RATES = (60, 90, 120, 150, 200)

DATA, HEADERS, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 4, 6, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4
MESSAGE = pb.SolveRequest(question="20 and 22").SerializeToString()
REQUEST_HEADERS = b"".join(
    bytes([0, len(name), *name, len(value), *value])
    for name, value in {
        b":method": b"POST",
        b":scheme": b"http",
        b":path": b"/mathvote.v1.SolverService/Solve",
        b":authority": b"localhost",
        b"content-type": b"application/grpc",
        b"te": b"trailers",
    }.items()
)


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


@dataclass
class Outcomes:
    """The delays of the calls that ended in the window."""

    served: list[float] = field(default_factory=list)
    refused: list[float] = field(default_factory=list)


async def offer(address: str, rate: float, window: float = WINDOW_SECONDS) -> Outcomes:
    """Calls Solve in bare HTTP/2 frames. A gRPC client would take the server's share of CPU."""
    reader, writer = await asyncio.open_connection(*addresses.split(address))
    writer.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0))
    writer.write(frame(WINDOW_UPDATE, 0, 0, (2**30).to_bytes(4)))
    outcomes, begun, count = Outcomes(), time.perf_counter(), int(rate * (LEAD_SECONDS + window))

    async def send() -> None:
        for number in range(count):
            await asyncio.sleep(begun + number / rate - time.perf_counter())
            stream, body = 2 * number + 1, struct.pack(">BI", 0, len(MESSAGE)) + MESSAGE
            writer.write(
                frame(HEADERS, END_HEADERS, stream, REQUEST_HEADERS)
                + frame(DATA, END_STREAM, stream, body)
            )

    sending, replies, ended = asyncio.create_task(send()), dict[int, bytes](), 0
    while ended < count:
        size, kind, flags, stream = struct.unpack(">3sBBI", await reader.readexactly(9))
        payload, now = await reader.readexactly(int.from_bytes(size)), time.perf_counter() - begun
        if kind in (SETTINGS, PING) and not flags & ACK:
            writer.write(frame(kind, ACK, 0, payload if kind == PING else b""))
        elif kind == DATA:
            replies[stream] = replies.get(stream, b"") + payload
        elif kind == HEADERS and flags & END_STREAM:
            ended, reply = ended + 1, replies.pop(stream, b"")
            assert not reply or pb.SolveResponse.FromString(reply[5:]).answer == "42"
            if LEAD_SECONDS <= now < LEAD_SECONDS + window:
                # From when the call was due, even if this process sent it late.
                (outcomes.served if reply else outcomes.refused).append(now - stream // 2 / rate)
    await sending
    writer.close()
    return outcomes


def measure(server: Service) -> None:
    def served(rate: float) -> float:
        before, started = cpu_seconds(server), time.perf_counter()
        outcomes = asyncio.run(offer(server.address, rate))
        cpu = (cpu_seconds(server) - before) / (time.perf_counter() - started)
        refusals = outcomes.refused if len(outcomes.refused) > 1 else [0.0, 0.0]
        print(
            f"| {rate:.0f} | {len(outcomes.served) / WINDOW_SECONDS:.0f} "
            f"| {median(outcomes.served):.2f} s | {len(outcomes.refused) / WINDOW_SECONDS:.0f} "
            f"| {1000 * median(refusals):.0f} ms, {1000 * p99(refusals):.0f} ms | {cpu:.0%} |",
            flush=True,
        )
        return len(outcomes.served) / WINDOW_SECONDS

    asyncio.run(offer(server.address, 10, window=0))
    print("| Offered a second | Served | Median delay | Refused | Their median, p99 | Its CPU |")
    peak = max(served(float(rate)) for rate in sys.argv[1:] or RISING_RATES)
    print(f"At five times its capacity it serves {served(5 * peak) / peak:.0%} of it")
    failed = server.metric("mathvote_requests_total") - sum(
        server.metric("mathvote_requests_total", label) for label in ('"OK"', "SERVER_BUSY")
    )
    print(f"Calls that were neither served nor refused as SERVER_BUSY: {failed:.0f}")


def main() -> None:
    with (
        Service([sys.executable, scripted.__file__, "127.0.0.1", 0, 1]) as model,
        start_executor() as executor,
        start_orchestrator(model.address, "--executor", executor.address) as server,
    ):
        measure(server)


if __name__ == "__main__":
    main()
