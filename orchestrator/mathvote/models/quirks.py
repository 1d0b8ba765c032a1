"""What each provider's errors mean: one table, read from the top.

A row tests an error's status, code and parameter. For a provider that gives no useful code, it
tests how the message opens, which is the provider's own wording. No row looks for a word anywhere
in the text, since an error can echo a user's question.
"""

import re
from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from mathvote.models.complaints import Complaint


class Meaning(Enum):
    """Why a server turned a request down."""

    UNSUPPORTED = auto()  # The model does not take a parameter, whatever its value.
    BAD_VALUE = auto()  # It does not take this value of a parameter.
    OUT_OF_RANGE = auto()  # It takes a parameter only within a range.
    NO_SYSTEM_ROLE = auto()
    TOO_LONG = auto()  # The prompt and the room for the reply do not fit the context.
    FILTERED = auto()
    RATE_LIMIT = auto()
    OVERLOADED = auto()
    NO_CREDIT = auto()
    NO_MODEL = auto()
    BAD_KEY = auto()
    NO_ROUTE = auto()
    UNKNOWN = auto()


class Diagnosis(NamedTuple):
    """What an error means, and the parameter that caused it, if one did."""

    meaning: Meaning
    parameter: str = ""


@dataclass(frozen=True)
class Quirk:
    """One kind of error. It matches a complaint that passes each of the tests that it has.

    Attributes:
        code, parameter: Patterns for the whole of one of the error's codes, and of its parameter.
        opening: A pattern for the start of the message. Its group `name` gives the parameter.
        host: A pattern for the end of the server's host name.
        needs_wait: The response must have a Retry-After.
    """

    seen_at: str
    meaning: Meaning
    statuses: Container[int]
    code: str = ""
    parameter: str = ""
    opening: str = ""
    host: str = ""
    needs_wait: bool = False

    def diagnose(self, complaint: Complaint, host: str) -> Diagnosis | None:
        opened = re.match(self.opening, complaint.message, re.IGNORECASE)
        if (
            opened
            and complaint.status in self.statuses
            and (not self.code or any(re.fullmatch(self.code, code) for code in complaint.codes))
            and (not self.parameter or re.fullmatch(self.parameter, complaint.parameter))
            and re.search(f"{self.host}$", host)
            and (complaint.retry_after is not None or not self.needs_wait)
        ):
            parameter = opened.groupdict().get("name") or complaint.parameter
            return Diagnosis(self.meaning, parameter.lower())
        return None


_CLIENT, _SERVER = range(400, 500), range(500, 600)
_BAD = (400, 422)
_BAD_OR_500 = (400, 422, 500)  # llama.cpp and Ollama answer 500 for some requests that they refuse.
_OURS = "max_tokens|max_completion_tokens|temperature|seed|logprobs"
_NAME = rf"""[`'"]?(?P<name>{_OURS})\b[`'"]?"""  # Such as 'max_tokens'.

# fmt: off
QUIRKS = (
    # Limits and money. Alibaba's limit on tokens a minute has OpenAI's code for an empty account.
    Quirk("Alibaba", Meaning.NO_CREDIT, _CLIENT, opening="free allocated quota exceeded"),
    Quirk("Alibaba", Meaning.RATE_LIMIT, [429], host=r"\.aliyuncs\.com"),
    Quirk("Alibaba, by a gateway", Meaning.RATE_LIMIT, [429], code="insufficient_quota",
          opening=r"allocated quota exceeded|you exceeded .*/model-studio/error-code#token-limit"),
    Quirk("OpenRouter", Meaning.RATE_LIMIT, [402, 429], needs_wait=True),
    Quirk("OpenAI", Meaning.NO_CREDIT, _CLIENT,
          code="insufficient_quota|billing_hard_limit_reached"),
    Quirk("Alibaba, Qianfan", Meaning.NO_CREDIT, _CLIENT, code="arrearage|account_overdue"),
    Quirk("Anthropic, gateways", Meaning.NO_CREDIT, _CLIENT,
          opening="your credit balance is too low|insufficient[ _](quota|balance|credit|funds)"),
    Quirk("DeepSeek, OpenRouter", Meaning.NO_CREDIT, [402]),

    # One prompt.
    Quirk("OpenAI, Azure", Meaning.FILTERED, [400, 403],
          code="content_filter|content_policy_violation|invalid_prompt"),
    Quirk("Alibaba", Meaning.FILTERED, [400], code="data_?inspection_?failed"),
    Quirk("OpenRouter", Meaning.FILTERED, [403], opening=r"\S+ requires moderation on "),
    Quirk("OpenAI, llama.cpp, Qianfan", Meaning.TOO_LONG, _BAD_OR_500,
          code="context_length_exceeded|exceed_context_size_error|(tokens|characters)_too_long"),
    Quirk("vLLM, DeepSeek, OpenRouter", Meaning.TOO_LONG, _BAD_OR_500,
          opening=r"('max_tokens' or 'max_completion_tokens' is too large: \d+\. )?"
                  "this (model|endpoint)'s maximum context length"),
    Quirk("Anthropic, Gemini, Alibaba, llama.cpp", Meaning.TOO_LONG, _BAD_OR_500,
          opening=r"prompt is too long|the input token count .{0,20}exceeds|range of input length"
                  "|(the )?request .{0,20}exceeds the available context size"),
    Quirk("Any", Meaning.TOO_LONG, [413]),

    # Parameters.
    Quirk("OpenAI", Meaning.UNSUPPORTED, _BAD, parameter=_OURS,
          code="(unsupported|unknown)_parameter"),
    Quirk("Mistral", Meaning.UNSUPPORTED, _BAD, parameter=_OURS, code="extra_forbidden"),
    Quirk("OpenAI", Meaning.UNSUPPORTED, [400, 403],
          opening=f"you are not allowed to request {_NAME}"),
    Quirk("Anthropic", Meaning.UNSUPPORTED, _BAD, opening=f"{_NAME} is deprecated"),
    Quirk("OpenAI by a gateway, Gemini", Meaning.UNSUPPORTED, _BAD_OR_500,
          opening="(invalid json payload received. )?(unsupported|unknown|unrecognized) "
                  f"(parameter|name|field|request argument supplied):? {_NAME}"),
    Quirk("OpenAI", Meaning.BAD_VALUE, _BAD, parameter=_OURS, code="unsupported_value"),
    Quirk("OpenAI by a gateway, Gemini", Meaning.BAD_VALUE, _BAD_OR_500,
          opening=rf"(unsupported value: |th(e|is) )?{_NAME} (is|are|does) not"),
    Quirk("OpenAI, vLLM", Meaning.OUT_OF_RANGE, _BAD, parameter=_OURS),
    Quirk("Alibaba, Anthropic, DeepSeek, Qianfan, vLLM", Meaning.OUT_OF_RANGE, _BAD,
          opening=f"(range of |invalid |parameter check failed, )?{_NAME}"
                  r"(:| value| range| must| should| is too large)"),

    # Roles.
    Quirk("OpenAI", Meaning.NO_SYSTEM_ROLE, _BAD, parameter=r"messages\[0\]\.role"),
    Quirk("Gemini, chat templates", Meaning.NO_SYSTEM_ROLE, _BAD_OR_500,
          opening="developer instruction is not enabled|system role not supported"
                  "|conversation roles must alternate"),

    # The endpoint as a whole.
    Quirk("OpenAI, Azure, Qianfan", Meaning.NO_MODEL, _CLIENT,
          code="model_not_found|deploymentnotfound|invalid_model|model_offline"),
    Quirk("Alibaba, Ollama, vLLM", Meaning.NO_MODEL, _CLIENT,
          opening=r"(the )?model:? (\S+ )?(does not exist|not exist|not found)"
                  "|(invalid|unknown) model"),
    Quirk("Gemini", Meaning.BAD_KEY, [400], code="api_key_invalid"),
    Quirk("Any", Meaning.BAD_KEY, [401]),
    Quirk("Any", Meaning.NO_ROUTE, [404, 405]),
    Quirk("Any", Meaning.RATE_LIMIT, [429]),
    Quirk("Any", Meaning.OVERLOADED, [408, 409, 425, *_SERVER]),
)
# fmt: on


def diagnose(complaint: Complaint, host: str) -> Diagnosis:
    """What the first row that matches says of an error from the server at `host`."""
    found = (quirk.diagnose(complaint, host) for quirk in QUIRKS)
    return next(filter(None, found), Diagnosis(Meaning.UNKNOWN))
