"""What can go wrong, short of a tool failing at a problem."""


class MathvoteError(Exception):
    """The message names the cause and the cure.

    Attributes:
        reason: A stable name for the kind of error, such as "INVALID_REQUEST".
        retry_after: Seconds after which the same call may succeed, or None if that is unknown.
    """

    reason = "INTERNAL"
    retry_after: float | None = None


class BadInput(MathvoteError):
    """A question, file or setting is wrong."""

    reason = "INVALID_REQUEST"


class Unavailable(MathvoteError):
    """A model, executor or server could not be used.

    Attributes:
        permanent: Waiting will not help, so a batch should stop.
        quote: The part of the message that another server wrote. It can echo a question.
        prompt_tokens, completion_tokens: What the model counted for replies that broke off.
    """

    quote = ""
    prompt_tokens = completion_tokens = 0

    def __init__(
        self,
        message: str,
        *,
        reason: str,
        permanent: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.permanent = permanent
        self.retry_after = retry_after


def model_unavailable(message: str, *, permanent: bool = False) -> Unavailable:
    return Unavailable(message, reason="MODEL_UNAVAILABLE", permanent=permanent)


def executor_unavailable(message: str, *, permanent: bool = False) -> Unavailable:
    return Unavailable(message, reason="EXECUTOR_UNAVAILABLE", permanent=permanent)
