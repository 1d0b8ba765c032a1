"""Takes a job through OpenAI's client. In a pod, it prints the result of one step as JSON:

batch_driver.py KEY submit ROWS | status BATCH | answers_of BATCH
"""

import json
import ssl
import sys
import time

import openai


def submit(client, rows):
    """Row n asks for n + 1. Returns the batch's id."""
    lines = (
        {
            "custom_id": str(number),
            "method": "POST",
            "url": "/v1/solve",
            "body": {"question": f"{number} and 1"},
        }
        for number in range(int(rows))
    )
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    file = client.files.create(file=("rows.jsonl", content), purpose="batch")
    return client.batches.create(
        input_file_id=file.id, endpoint="/v1/solve", completion_window="24h"
    ).id


def status(client, batch):
    return client.batches.retrieve(batch).model_dump()


def answers_of(client, batch):
    """Waits for its end. Returns every answer in its output, by the row's number."""
    while (now := status(client, batch))["status"] in ("validating", "in_progress", "finalizing"):
        time.sleep(1)
    assert (now["status"], now["error_file_id"]) == ("completed", None), now
    answers = {}
    for row in map(json.loads, client.files.content(now["output_file_id"]).text.splitlines()):
        answers.setdefault(row["custom_id"], []).append(row["response"]["body"]["answer"])
    return answers


if __name__ == "__main__":
    key, step, argument = sys.argv[1:]
    trusting = openai.DefaultHttpxClient(verify=ssl.create_default_context(cafile="/tls/ca.crt"))
    web = openai.OpenAI(
        base_url="https://mathvote:8443/v1", api_key=key, http_client=trusting, max_retries=10
    )
    print(json.dumps(globals()[step](web, argument)))
