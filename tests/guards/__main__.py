"""Points the guard suite at an executor of your own.

python -m tests.guards 127.0.0.1:50052 --beside "docker exec -i CONTAINER python3"
"""

import argparse
import shlex
import sys
from pathlib import Path

import grpc

from tests.guards.suite import Suite
from tests.support.sandbox import Sandbox

parser = argparse.ArgumentParser(prog="python -m tests.guards", description=__doc__)
parser.add_argument("address")
parser.add_argument("--beside", default=sys.executable, help="starts Python next to the executor")
parser.add_argument("--tls", nargs=3, type=Path, metavar=("CA", "KEY", "CERT"))
parser.add_argument("--tls-name", help="the name in the executor's certificate")
given = parser.parse_args()

credentials = given.tls and grpc.ssl_channel_credentials(*(p.read_bytes() for p in given.tls))
with Suite(Sandbox(given.address, credentials, given.tls_name), shlex.split(given.beside)) as suite:
    findings = suite.check_all()
for name, finding in findings.items():
    if not finding.stopped:
        print(f"FAILED   {name}: {finding.detail}")
    else:
        print(f"stopped  {name}{'' if finding.possible else ' (plain Python cannot either)'}")
sys.exit(not all(finding.stopped for finding in findings.values()))
