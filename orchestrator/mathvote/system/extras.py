"""Tells whether the packages of an optional extra are installed."""

import importlib.util

_MODULES = {
    "local": ("onnxruntime", "onnx", "tokenizers", "huggingface_hub", "psutil"),
    "parquet": ("pyarrow",),
    "web": ("dbos", "fastapi", "mcp", "uvicorn"),
}


def lack_of(extra: str) -> str | None:
    """What to tell the user, if one of them is missing."""
    missing = [name for name in _MODULES[extra] if importlib.util.find_spec(name) is None]
    return f"{missing[0]}: pip install 'mathvote[{extra}]'" if missing else None
