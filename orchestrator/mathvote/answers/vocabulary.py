"""What signs, LaTeX commands and words mean: a kind of token, and a name shared by synonyms."""

import re
import unicodedata
from typing import Any

from mathvote.answers.values import NO_SOLUTION, Interval, Span, TimeOfDay

LONGEST_NUMBER = 1_000
REAL_NUMBERS = Interval((Span(None, None),), text="(-∞, ∞)")

# For each kind of token: each meaning, and the ways to write it.
_SIGNS: dict[str, dict[Any, str]] = {
    "SIGN": {"+": "+", "-": "-", "±": r"± +/- +- \pm", "∓": r"∓ \mp"},
    "OPERATOR": {"*": r"* × · ⋅ ∙ ∗ \times \cdot \ast", "/": "/", "÷": r"÷ \div", "mod": r"\bmod"},
    "CARET": {"^": "^ **"},
    "SUBSCRIPT": {"_": "_"},
    "POSTFIX": {"factorial": "!", "degrees": "°", "percent": "%"},
    "ROOT": {"2": r"√ \sqrt", "3": "∛", "4": "∜"},
    "FRACTION": {"fraction": r"\frac", "binomial": r"\binom \dbinom \tbinom"},
    "RELATION": {
        "=": r"= == ≡ \equiv",
        "≈": r"≈ ≃ \simeq",
        "<": r"< \lt",
        ">": r"> \gt",
        "≤": r"≤ ⩽ ≦ <= =< \le \leq \leqslant \leqq",
        "≥": r"≥ ⩾ ≧ >= \ge \geq \geqslant \geqq",
        "≠": r"≠ \ne \neq \not=",
        "∈": r"∈ \in",
    },
    "COLON": {":": r": \colon"},
    "SET_OPERATOR": {
        "∪": r"∪ \cup \cupdot \bigcup",
        "∩": r"∩ \cap",
        "∖": r"∖ \setminus \backslash",
    },
    "SEPARATOR": {
        ",": ", ;",
        "&": "&",
        "row": "\\\\",
        "or": r"或 \lor \vee",
        "and": r"和 且 \land \wedge",
    },
    "OPEN": {"(": "(", "[": "[", "{": "{", "\\{": r"\{ \lbrace", "⟨": r"⟨ \langle"}
    | {"⌊": r"⌊ \lfloor", "⌈": r"⌈ \lceil"},
    "CLOSE": {")": ")", "]": "]", "}": "}", "\\}": r"\} \rbrace", "⟩": r"⟩ \rangle"}
    | {"⌋": r"⌋ \rfloor", "⌉": r"⌉ \rceil"},
    "BAR": {"|": r"| \vert \lvert \rvert"},
    "SUCH_THAT": {"|": r"∣ \mid"},
    "SYMBOL": {"pi": r"π \pi", "infinity": r"∞ \infty", "y'": r"dy/dx \frac{dy}{dx}"},
    "WHOLE": {NO_SOLUTION: r"∅ \emptyset \varnothing \{\} {}", REAL_NUMBERS: r"ℝ \mathbb{R}"},
    "WORD": {"∀": r"∀ \forall", "∃": r"∃ \exists", "∠": r"∠ \angle", "ℤ": r"ℤ \mathbb{Z}"},
}
_PLAIN_FUNCTIONS = """sin cos tan cot sec csc sinh cosh tanh exp ln log lg abs floor max min gcd lcm
factorial binomial"""
_FUNCTIONS = {name: name for name in _PLAIN_FUNCTIONS.split()}
_FUNCTIONS |= {f"a{name}": f"a{name} arc{name}" for name in ("sin", "cos", "tan", "cot")}
_FUNCTIONS |= {"ceil": "ceil ceiling"}
# What sympy prints.
CONSTRUCTORS = (
    "Interval",
    "Interval.open",
    "Interval.Lopen",
    "Interval.Ropen",
    "Union",
    "Matrix",
    "Eq",
)
_WORDS: dict[str, dict[Any, str]] = {
    "FUNCTION": _FUNCTIONS,
    "ROOT": {"2": "sqrt root", "3": "cbrt"},
    "SIGN": {"-": "minus negative 负", "+": "plus"},
    "OPERATOR": {"*": "times", "mod": "mod"},
    "POSTFIX": {"squared": "squared", "cubed": "cubed", "factorial": "factorial"},
    "COLON": {"to": "to zu 比"},
    "SET_OPERATOR": {"∪": "U"},
    "SEPARATOR": {"and": "and und et", "or": "or oder ou"},
    "SYMBOL": {"pi": "pi", "infinity": "oo inf infinity"},
    "WHOLE": {
        TimeOfDay(12, 0, False, text="noon"): "noon midday",
        TimeOfDay(0, 0, False, text="midnight"): "midnight",
    },
}
# These are mathematics only between two operands.
INFIX_WORDS = frozenset(("to", "zu", "比", "u", "times", "mod", "plus"))

_GREEK = "alpha beta gamma delta epsilon theta lambda mu nu rho sigma tau phi psi omega"


def _by_spelling(table: dict[str, dict[Any, str]]) -> dict[str, tuple[str, Any]]:
    return {
        spelling: (kind, meaning)
        for kind, meanings in table.items()
        for meaning, spellings in meanings.items()
        for spelling in spellings.split()
    }


WORDS = _by_spelling(_WORDS)
SIGNS = _by_spelling(_SIGNS)
SIGNS |= {f"\\{word}": known for word, known in WORDS.items() if known[0] == "FUNCTION"}
SIGNS |= {f"{name}(": ("OPEN", name) for name in CONSTRUCTORS}
for _name in _GREEK.split():
    _letter = unicodedata.lookup(f"greek small letter {_name.replace('lambda', 'lamda')}")
    SIGNS[f"\\{_name}"] = SIGNS[f"\\var{_name}"] = ("SYMBOL", _letter)
    SIGNS[f"\\{_name.title()}"] = ("SYMBOL", _letter.upper())
    WORDS[_name] = ("SYMBOL", _letter)

# Commands are matched whole, elsewhere.
SIGN_PATTERN = "|".join(
    re.escape(sign)
    for sign in sorted(SIGNS, key=len, reverse=True)
    if not (sign.startswith("\\") and sign[1:].isalpha())
)
FUNCTION_WITHIN = re.compile("sqrt|sin|cos|tan|log|ln|pi")
NEEDS_ALGEBRA = frozenset((r"\sum", r"\prod", r"\int", r"\lim", r"\det", r"\Gamma"))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These are never a product of variables.
SHORT_WORDS = _words(
    """am an are as at be but by can did do for get got had has he her him his if in is it its me my
    new no not now of off old on one out per she so the to too two up us was way we yes you day
    de el en es la le um im"""
)
# After a number, these scale it, unless they are what the question counts.
PARTS = _words(
    """halves thirds quarters fourths fifths sixths sevenths eighths ninths tenths hundredths
    thousandths tens"""
)
# After a number, these are not what it counts.
NOT_NOUNS = PARTS | _words(
    """total overall altogether left remaining more less fewer each now today exactly approximately
    respectively here too only again instead daily weekly monthly yearly repeating recurring
    score gross doubled halved tripled not wrong"""
)
# These change the value that follows them, or make it a mere circumstance.
NOT_LABELS = _words(
    """after before as in on at for over under if when since with than not about approximately
    roughly which so between from by twice half maybe perhaps possibly either"""
)
FILLERS = _words("the a an is are was has have get gets of equals")
# A number after one of these only tells which is meant.
NUMBERED = _words("Statement statement Option option Equation equation Step Case Part Figure")
