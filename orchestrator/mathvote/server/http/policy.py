"""What a route asks of the guard: who may call it, its body, and the shape of its refusals."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MIB
from mathvote.server.http.refusals import Shape, plain_shape

# A program's 16 MiB of input grow when they are written as JSON or in base64.
_LARGEST_PROGRAM_BODY = 40 * MIB


@dataclass(frozen=True, kw_only=True)
class Policy:
    """How the guard treats the requests to one route.

    Attributes:
        body: "json" and "bytes" are read whole before the route runs, and count against the
            budget of memory until the response ends. The route reads a "stream" itself, and must
            not keep it in memory.
        largest_body: In bytes.
        takes_programs: A tenant that may run programs can send a body large enough for one.
        solves: It needs a place on the server, and so is refused unread in an overload.
        is_public: It needs no key.
    """

    body: Literal["json", "bytes", "stream"] = "json"
    largest_body: int = MIB
    takes_programs: bool = False
    solves: bool = False
    is_public: bool = False
    shape: Shape = plain_shape

    def largest_body_from(self, tenant: Tenant | None) -> int:
        if tenant is None:  # No public route reads a body, and strangers must not hold memory.
            return 1024
        if self.takes_programs and tenant.sandbox:
            return _LARGEST_PROGRAM_BODY
        return self.largest_body


# By path, in which * stands for any text.
Policies = Mapping[str, Policy]

_USUAL = Policy()


def policy_for(path: str, policies: Policies) -> Policy:
    if path in policies:
        return policies[path]
    patterns = (each for each in policies if "*" in each and fnmatchcase(path, each))
    return policies.get(next(patterns, ""), _USUAL)
