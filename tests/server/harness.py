import socket
import subprocess

import grpc
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from mathvote.gateway.tenants import Entry, Limits, editing
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.support.processes import eventually, free_port


class Tenants:
    def __init__(self, path):
        self.path = path

    def add(self, name, sandbox=None, **limits):
        """Returns the tenant's key."""
        with editing(self.path, create=True) as file:
            file.tenants[name] = Entry(limits=Limits(**limits), sandbox=sandbox)
            return file.issue(name)


class Valkey:
    def __init__(self, folder, *options, port=None):
        self._folder, self._options, self._port = folder, options, port or free_port()
        self.port = self._port
        folder.mkdir(exist_ok=True)
        self.url = f"valkey://127.0.0.1:{self._port}"
        self.start()

    def start(self):
        command = ["valkey-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(
            [*command, *map(str, self._options)], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        eventually(self._listens)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def send_signal(self, number):
        self._process.send_signal(number)

    def ask(self, *words):
        command = ["valkey-cli", "-p", str(self._port), *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


class Caller:
    """Calls with nothing but the contract, as a client in another language would."""

    def __init__(self, service, key=None, ca=None):
        options = [("grpc.use_local_subchannel_pool", 1)]
        self.channel = (
            grpc.secure_channel(
                service.address, grpc.ssl_channel_credentials(ca.read_bytes()), options
            )
            if ca
            else grpc.insecure_channel(service.address, options)
        )
        self.stub = SolverServiceStub(self.channel)
        self.metadata = [("authorization", f"Bearer {key}")] if key else []

    def start(self, question="2 and 3", deadline=60, **options):
        request = pb.SolveRequest(question=question, options=options)
        return self.stub.Solve.future(request, metadata=self.metadata, timeout=deadline)

    def solve(self, question="2 and 3", **options):
        return self.start(question, **options).result()

    def outcome(self, question="2 and 3", **options):
        return outcome(self.start(question, **options))


def outcome(call):
    """The answer, or else the reason of the error's ErrorInfo."""
    if call.exception() is None:
        return call.result().answer
    return detail(call, error_details_pb2.ErrorInfo()).reason


def detail(call, message):
    found = any(each.Unpack(message) for each in rpc_status.from_call(call).details)
    return message if found else None


FRIEND = "https://app.example"
WEB = ("--web-listen", "127.0.0.1:0")
