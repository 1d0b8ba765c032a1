"""Reward functions for training, with the signatures that TRL and verl call."""

from collections.abc import Mapping, Sequence

from mathvote.client.grading import as_markable, grade
from mathvote.marking.marker import is_usable_key

__all__ = ["accuracy_reward", "compute_score"]

Completion = str | Sequence[Mapping[str, object]]


def accuracy_reward(
    completions: Sequence[Completion], solution: Sequence[str], **kwargs: object
) -> list[float | None]:
    """For TRL's trainers: 1.0 for a correct completion, 0.0 for any other, None for no usable key.

    Args:
        completions: Each is text, or a list of messages of which the assistant's last one counts.
        solution: Each is a bare key, or a worked solution that marks its answer.
        kwargs: The data set's other columns. A `question` or `problem` column sets the standard.
    """
    column = next((kwargs[name] for name in ("question", "problem") if name in kwargs), None)
    has_questions = isinstance(column, list | tuple) and len(column) == len(completions)
    questions = (
        column if has_questions and isinstance(column, list | tuple) else [None] * len(completions)
    )
    return [
        _score(_text_of(completion), key, question) if _is_readable(key) else None
        for completion, key, question in zip(completions, solution, questions, strict=True)
    ]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, object] | None = None,
    **kwargs: object,
) -> float:
    """For verl: 1.0 if `solution_str` is correct, and otherwise 0.0.

    The `question` in `extra_info`, if there is one, sets the standard. Other keywords are unused.
    """
    question = extra_info.get("question") if isinstance(extra_info, Mapping) else None
    return _score(solution_str, ground_truth, question)


def _score(reply: str, key: str, question: object) -> float:
    result = grade(reply, key, question if isinstance(question, str) else None)
    return float(result.verdict == "correct")


def _is_readable(key: object) -> bool:
    markable = as_markable(key)
    return markable is not None and is_usable_key(markable)


def _text_of(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    replies = [each for each in completion if each.get("role", "assistant") == "assistant"]
    content = replies[-1].get("content") if replies else None
    if isinstance(content, list):  # The parts of a message that may hold pictures too.
        return "".join(str(each.get("text", "")) for each in content if isinstance(each, Mapping))
    return content if isinstance(content, str) else ""
