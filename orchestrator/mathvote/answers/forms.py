"""The forms in which a question can ask for its answer."""

import re
from enum import Enum


class Form(Enum):
    """A form, with the words that ask for it."""

    SIMPLEST = (
        r"simplif|simplest|lowest terms|\breduce (?:the fr|\d)|common fraction|cancel down"
        "|vereinfach|kürze|化简"
    )
    FRACTION = (
        r"\b(?:as|to|into) an? (?:\w+ )?fraction|\bin fraction(?:al)? form|\bwhat fraction"
        "|als bruch"
    )
    IMPROPER = r"\b(?:as|to|into) an? (?:improper|top-heavy)"
    MIXED = r"\b(?:as|to|into) an? mixed (?:number|fraction)|als gemischte"
    DECIMAL = r"\b(?:as|to|into) an? decimal\b(?! place| point)|\bin decimal form|als dezimalzahl"
    PERCENTAGE = r"\b(?:as|to|into) an? percent|\bwhat (?:is the )?percent|in prozent"
    SCIENTIFIC = r"\b(?:in|to|into|using) (?:scientific notation|standard (?:index )?form)"
    EXACT = (
        r"in terms of (?:π|\\pi|pi\b)|\bexact (?!same|change|number)"
        "|(?:surd|radical) form|as a surd"
    )
    RATIONALISED = r"rationali[sz]e"
    FACTORISED = r"factori[sz]e|(?:^|[.,] )factor\b|factored form|faktorisiere|因式分解|分解因式"
    EXPANDED = r"\bexpand\b|multiply out|(?:remove|without) (?:the )?(?:brackets|parentheses)"
    PRIME_FACTORS = r"product of (?:its |powers of )?prime|prime factori[sz]ation"
    POWER = r"\bas a (?:single )?power|in (?:index|exponential) form"
    COMPLETED_SQUARE = r"complete the square|vertex form"
    SOLVED = r"\bsolve\b|the subject|slope-intercept|form y ?="
    UNIT = (
        r"\b(?:convert|change|express|write|give)\b(?:[^.?]|\.\d){0,80}\b(?:in|to|into) "
        r"|\bin radians"
    )


_PATTERNS = {form: re.compile(form.value) for form in Form}
# Either of two forms will do, or the words tell what not to write.
_OPEN = re.compile(
    r"(?:fraction|decimal|number|percent\w*) or (?:as )?an? |\b(?:do not|don't|need not)\b"
)


def find_forms(request: str) -> frozenset[Form]:
    """The forms that the asking part of a question names."""
    request = request.lower()
    if _OPEN.search(request):
        return frozenset()
    forms = {form for form, pattern in _PATTERNS.items() if pattern.search(request)}
    kinds = {Form.FRACTION, Form.DECIMAL, Form.PERCENTAGE, Form.MIXED}
    if Form.MIXED in forms:
        forms.discard(Form.FRACTION)
    return frozenset(forms - kinds if len(forms & kinds) > 1 else forms)
