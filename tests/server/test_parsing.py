"""How the guards measure a request before it is parsed, and how a large one is parsed."""

import asyncio
import json
import random

import pytest
from google.protobuf import struct_pb2

from mathvote.domain.errors import BadInput
from mathvote.gateway.memory import MOST_VALUES, MemoryBudget
from mathvote.server.grpc.wire import has_more_values
from mathvote.server.http import large_json
from mathvote.server.http.bodies import screen_json


def is_refused(body):
    try:
        asyncio.run(screen_json(body, MemoryBudget(2**30).hold("a"), asyncio.Lock()))
    except BadInput:
        return True
    return False


@pytest.mark.parametrize("seed", range(10))
def test_json_is_judged_by_its_values_whatever_its_strings_hold(seed):
    dice = random.Random(seed)
    texts = ["".join(dice.choices('\\\\"",[{é', k=dice.randrange(12))) for _ in range(50)]
    for count, expected in ((MOST_VALUES - 1, False), (MOST_VALUES + 1, True)):
        values = dice.choices(texts, k=count)
        for document in (values, {f"{text}{n}": text for n, text in enumerate(values)}):
            assert is_refused(json.dumps(document, ensure_ascii=seed % 2).encode()) is expected


def test_another_encoding_cannot_hide_values():
    assert is_refused(json.dumps(['"', *[0] * MOST_VALUES, '"']).encode("utf-16"))


def test_protobuf_values_are_counted_at_any_depth_and_any_bytes_are_safe():
    def is_over(value):
        message = struct_pb2.ListValue()
        message.append(value)
        return has_more_values(message.SerializeToString(), message.DESCRIPTOR, 100)

    cases = ["\n\0" * 1_000, [["x" * 9] * 40], [["x"] * 60], [[1.5] * 60]]
    assert list(map(is_over, cases)) == [False, False, True, True]
    noise = (random.Random(seed).randbytes(300) for seed in range(300))
    assert {has_more_values(each, struct_pb2.Value.DESCRIPTOR, 10) for each in noise} == {
        True,
        False,
    }


@pytest.mark.parametrize("seed", range(4))
def test_json_in_slices_is_read_as_the_library_reads_it(seed):
    def read(loads, body):
        try:
            return loads(body)
        except ValueError:
            return "refused"

    dice = random.Random(seed)
    for _ in range(150):
        texts = ["".join(dice.choices('\\"\n😀\ud83déu0', k=dice.randrange(200))) for _ in range(2)]
        text = json.dumps({"a": texts, "b": [1.5, None]}, ensure_ascii=seed % 2)
        place = dice.randrange(len(text))
        for each in (text, text[:place] + text[place + 1 :]):
            body = each.encode(errors="surrogatepass")
            assert read(large_json.loads, body) == read(json.loads, body)
