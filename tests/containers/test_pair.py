from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from testcontainers.core.network import Network

from mathvote import Client
from tests.containers.harness import container, until_listening
from tests.support import images, scripted
from tests.support.processes import eventually

# The scripted model, with programs slow enough for their executor to be killed meanwhile.
MODEL = (
    Path(scripted.__file__)
    .read_text("utf-8")
    .replace('f"result = ', 'f"import time\\ntime.sleep(3)\\nresult = ')
)
RUNNING = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:9090/metrics').read())"


def test_the_pair_solves_a_problem_and_survives_a_killed_executor():
    with ExitStack() as stack:
        network = stack.enter_context(Network())

        def start(alias, box):
            return stack.enter_context(box.with_network(network).with_network_aliases(alias))

        model = container(images.ORCHESTRATOR, "-c", MODEL, "0.0.0.0", "8000", entrypoint="python3")
        flags = ("--listen=0.0.0.0:50052", "--http-listen=127.0.0.1:9090", "--insecure")
        boxes = [
            start("model", model),
            *(start("executor", container(images.EXECUTOR, *flags)) for _ in "ab"),
        ]
        _, *executors = map(until_listening, boxes)
        flags = ("--listen=0.0.0.0:50051", "--insecure", "--executor=executor:50052")
        flags += ("--base-url=http://model:8000/v1", "--model=scripted", "--strategy=paper")
        server = start(
            "orchestrator",
            container(images.ORCHESTRATOR, "serve", *flags).with_exposed_ports(50051),
        )
        until_listening(server)
        client = stack.enter_context(Client(f"127.0.0.1:{server.get_exposed_port(50051)}"))

        def busy():
            return [
                e
                for e in executors
                if b"executor_running 1" in e.exec_run(["python3", "-c", RUNNING]).output
            ]

        with ThreadPoolExecutor() as pool:
            solving = pool.submit(client.solve, "20 and 22")
            eventually(busy)[0].kill()
            assert [attempt.answer for attempt in solving.result().attempts] == ["42"] * 3
