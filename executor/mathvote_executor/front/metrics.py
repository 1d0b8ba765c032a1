"""The executor's Prometheus metrics, and the HTTP port for them and for probes."""

import socket
import threading
from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import Counter, Gauge, Histogram, make_wsgi_app

REQUESTS = Counter("mathvote_executor_requests", "Execute calls, by gRPC code.", ["code"])
RUNS = Counter("mathvote_executor_runs", "Programs run, by how they ended.", ["status"])
SECONDS = Histogram(
    "mathvote_executor_request_seconds",
    "Time to answer Execute, with the wait in the queue.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10),
)
QUEUED = Gauge("mathvote_executor_queued", "Programs waiting for a slot.")
RUNNING = Gauge("mathvote_executor_running", "Slots in use.")
SLOTS = Gauge("mathvote_executor_slots", "Slots in all.")
MEMORY = Gauge("mathvote_executor_memory_bytes", "Memory for all runs and sessions.")
RESERVED = Gauge("mathvote_executor_memory_reserved_bytes", "The part of it that is taken.")
SESSIONS = Gauge("mathvote_executor_sessions", "Sandbox sessions held.")
SESSIONS_ENDED = Counter("mathvote_executor_sessions_ended", "Sessions ended, by cause.", ["cause"])
ZYGOTE_DEATHS = Counter("mathvote_executor_zygote_deaths", "Zygotes that had to be replaced.")


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Ipv6Server(_Server):
    address_family = socket.AF_INET6


class _Handler(WSGIRequestHandler):
    timeout = 5

    def log_message(self, format: str, *args: object) -> None:
        """Probes would drown the log."""


def serve_http(host: str, port: int, ready: Callable[[], bool]) -> None:
    """Serves /healthz, /readyz and /metrics. Kubernetes' gRPC probes cannot speak TLS."""
    scrape = make_wsgi_app()

    def route(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return list(scrape(environ, respond))
        probes = {"/healthz": "200 OK", "/readyz": "200 OK" if ready() else "503 Not Ready"}
        respond(probes.get(path, "404 Not Found"), [])
        return []

    server = make_server(host, port, route, _Ipv6Server if ":" in host else _Server, _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
