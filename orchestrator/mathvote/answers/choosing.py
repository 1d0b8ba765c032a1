"""Which of a question's options an answer, or a piece of reasoning, chooses."""

import re

from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.answers.reading import conclusions
from mathvote.domain.answer import Answer

_NEGATION = re.compile(r"\b(?:not|never|neither|nor)\b|n't\b", re.IGNORECASE)
_NEITHER = re.compile(r"\b(?:neither|both|same|equal(?:ly)?|tied?)\b", re.IGNORECASE)


def as_choice(answer: Answer, question: Question) -> Answer | None:
    """The answer if the question allows it, or else the one option that its words point to."""
    options, binding = question.options
    if not binding:
        return answer
    agreement = Agreement(question)
    if any(agreement.holds(agreement.content(answer), each.content) for each in options):
        return answer
    if answer.kind != "text":
        return None
    if options[0].key is None and _NEITHER.search(answer.written):
        return answer  # "Which is heavier, this or that?" may be a trick.
    abridged = [each for *_, each in options if _contains(each.written, answer.written)]
    return abridged[0] if len(abridged) == 1 else _mentioned(answer.written, question)


def read_choice(reply: str, question: Question) -> Answer | None:
    """The option on which the reply concludes, if the answer must be one."""
    sentences = conclusions(reply) if question.options.binding else ()
    return next(filter(None, (_mentioned(each, question) for each in sentences)), None)


def _mentioned(sentence: str, question: Question) -> Answer | None:
    options = question.options.offered
    named = [f"Option {key.upper()}" for key, *_ in options if key]
    named = [name for name in named if _contains(sentence, name)]
    texts = [each.written for *_, each in options if each.kind == "text" and len(each.written) > 1]
    texts = [text for text in texts if _contains(sentence, text)]
    found = named or [a for a in texts if not any(a != b and _contains(b, a) for b in texts)]
    if len(found) != 1 or _NEGATION.search(sentence.lower().replace(found[0].lower(), "")):
        return None
    return Answer.text(found[0])


def _contains(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE) is not None
