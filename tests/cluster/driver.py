"""Runs in a pod, as a tenant's program would: driver.py SERVER KEY COUNT prints what it met.

A COUNT of 0 keeps four callers going until standard input closes.
"""

import json
import sys
import threading
from collections import Counter

from mathvote import Client, MathvoteError

server, key, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
outcomes, stop = [], threading.Event()


def ask(client, number):
    try:
        attempts = client.solve(f"{number} and 1").attempts
        whole = [attempt.answer for attempt in attempts] == [str(number + 1)] * 3
        outcomes.append("answered" if whole else str([attempt.error for attempt in attempts]))
    except MathvoteError as error:
        outcomes.append(error.reason)


def call():
    with Client(server, server_ca="/tls/ca.crt", api_key=key or None, strategy="paper") as client:
        for number in range(count or sys.maxsize):
            if stop.is_set():
                break
            ask(client, number)


callers = [threading.Thread(target=call) for _ in range(1 if count else 4)]
for caller in callers:
    caller.start()
if not count:
    print("started", flush=True)
    sys.stdin.read()
    stop.set()
for caller in callers:
    caller.join()
print(json.dumps(Counter(outcomes)))
