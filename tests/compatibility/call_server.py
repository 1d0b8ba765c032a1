"""A program as a user of release 0831f68 wrote it. Never edit it. Takes an address and a key."""

import json
import sys

import mathvote

address, key = sys.argv[1:]
seen = {}
with mathvote.Client(address, api_key=key, strategy="paper", shots=0) as client:
    for question in ("20 and 22", "a fault", "a time", "a length"):
        seen[question] = client.solve(question).to_dict()
    seen["stream"] = [type(event).__name__ for event in client.stream("1 and 2")]
for name, settings in {
    "wrong key": {"api_key": "mv_wrong"},
    "wrong choice": {"api_key": key, "max_calls": 64},
}.items():
    try:
        mathvote.solve("1 and 2", server=address, **settings)
    except mathvote.MathvoteError as error:
        seen[name] = [error.reason, error.retry_after]
print(json.dumps(seen))
