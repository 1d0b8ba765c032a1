"""A profile with round numbers, for the scripted model."""

import json

from mathvote.tools.prompts import BUILT_IN

TOOLS = ("math", "code", "cot")


def write_profile(path, model="scripted", stronger=None, **changes):
    """Reasoning counts most. Two tools that agree give 0.953, and a program alone 0.5."""
    weights = {"none": 1, "cot: first": 3, "code: first": 1, "math: first": 0.5, "cot: repeat": 1}
    calls = {
        "math: first": {"settles": 0.005, "cost": 1, "times": 1},
        "cot: repeat": {"settles": 0.1, "cost": 1, "times": 2},
        "stronger cot: first": {"settles": 0.3, "cost": 4, "times": 1},
    }
    profile = {
        "version": 1,
        "fitted_on": "nothing",
        "conditions": {
            "models": {tool: {"model": model} for tool in TOOLS},
            "stronger": stronger and {"model": stronger},
            "prompts": BUILT_IN.digest,
            "shots": 5,
            "temperature": 0,
            "as_published": False,
        },
        "weights": weights | {"stronger cot: first": 8},
        "opening": ["code", "cot"],
        "calls": calls,
    }
    path.write_text(json.dumps(profile | changes), "utf-8")
    return path
