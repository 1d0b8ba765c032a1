"""Runs in a pod: web_driver.py KEY PATH [BODY] calls the web port, and prints what it met.

With a body and the further word "rising", it adds a caller every few seconds until standard input
closes, and counts the outcomes.
"""

import json
import ssl
import sys
import threading
import urllib.error
import urllib.request
from collections import Counter

key, path, *more = sys.argv[1:]
trusting = ssl.create_default_context(cafile="/tls/ca.crt")
outcomes, stop = Counter(), threading.Event()


def call():
    headers = {"authorization": f"Bearer {key}", "accept": "application/json"}
    headers["accept"] += ", text/event-stream" * (path == "/mcp")
    body = more[0].encode() if more else None
    request = urllib.request.Request(f"https://mathvote:8443{path}", body, headers)
    try:
        with urllib.request.urlopen(request, context=trusting) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def keep_calling():
    while not stop.is_set():
        try:
            status, body = call()
            outcomes[json.loads(body).get("status", str(status))] += 1
        except OSError as error:
            outcomes[repr(error)] += 1


def add_callers():
    callers = []
    while len(callers) < 6 and not stop.wait(5 * bool(callers)):
        callers.append(threading.Thread(target=keep_calling))
        callers[-1].start()
    for caller in callers:
        caller.join()


if more[1:] == ["rising"]:
    load = threading.Thread(target=add_callers)
    load.start()
    sys.stdin.read()
    stop.set()
    load.join()
    print(json.dumps(outcomes))
else:
    print(json.dumps(call()))
