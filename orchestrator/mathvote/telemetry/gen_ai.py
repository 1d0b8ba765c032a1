"""Spans for model calls and programs, by OpenTelemetry's conventions for generative AI."""

from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from mathvote.telemetry import traces

# The conventions' names for providers, by the end of the host's name. Any other endpoint is known
# only by the protocol that it speaks, which is OpenAI's.
_PROVIDERS = {
    ".anthropic.com": "anthropic",
    ".openai.azure.com": "azure.ai.openai",
    ".deepseek.com": "deepseek",
    ".generativelanguage.googleapis.com": "gcp.gemini",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    ".groq.com": "groq",
    ".mistral.ai": "mistral_ai",
    ".perplexity.ai": "perplexity",
    ".x.ai": "x_ai",
}
_FINISH_REASONS = {"complete": "stop", "cut_off": "length", "filtered": "content_filter"}


def chat_span(
    *, url: str | None, model: str, temperature: float, max_tokens: int | None, seed: int | None
) -> AbstractContextManager[traces.Attributes]:
    """The span of one model call. `url` is the endpoint's, or None for a model in this process."""
    attributes: traces.Attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "mathvote",
        "gen_ai.request.model": model,
        "gen_ai.request.temperature": float(temperature),
    }
    for name, value in (("max_tokens", max_tokens), ("seed", seed)):
        if value is not None:
            attributes[f"gen_ai.request.{name}"] = value
    if url and traces.is_on():
        parts = urlsplit(url)
        host = parts.hostname or ""
        known = (name for end, name in _PROVIDERS.items() if f".{host}".endswith(end))
        attributes["gen_ai.provider.name"] = next(known, "openai")
        attributes["server.address"] = host
        attributes["server.port"] = parts.port or (443 if parts.scheme == "https" else 80)
    return traces.span(f"chat {model}", attributes, is_internal=url is None)


def reply_attributes(*, ending: str, input_tokens: int, output_tokens: int) -> traces.Attributes:
    """What a reply adds to the span of its call."""
    return {
        "gen_ai.response.finish_reasons": [_FINISH_REASONS.get(ending, "error")],
        "gen_ai.usage.input_tokens": input_tokens,
        "gen_ai.usage.output_tokens": output_tokens,
    }


def program_span() -> AbstractContextManager[traces.Attributes]:
    """The span of one program in the sandbox, which the conventions call a tool."""
    attributes: traces.Attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "python",
        "gen_ai.tool.type": "function",
    }
    return traces.span("execute_tool python", attributes, is_internal=True)
