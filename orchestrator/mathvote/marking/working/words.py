"""The words that change what a sum means. Any other word is prose, or names what is counted."""

from fractions import Fraction


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Operators in words, and the sign that each stands for when a number follows.
OPERATORS = {
    **dict.fromkeys(("plus", "add", "加"), "+"),
    **dict.fromkeys(("minus", "take away", "moins", "menos", "减"), "-"),
    **dict.fromkeys(("times", "multiplied by", "lots of", "mal", "fois", "乘", "乘以"), "*"),
    **dict.fromkeys(("divided by", "geteilt durch", "除以"), "/"),
    **dict.fromkeys(("of", "von", "de"), "of"),
}

# A number before one of these may stand for so many times as much: 2 dozen, 3 quarters.
_SCALES = {
    "hundred": "100",
    "thousand k": "1000",
    "万": "10000",
    "lakh": "100000",
    "million millionen millones mio mn": "1000000",
    "crore": "10000000",
    "亿": "100000000",
    "billion bn": "1000000000",
    "dozen dutzend": "12",
    "pair couple": "2",
    "ten": "10",
    "dime": "10 1/10",
    "nickel": "5 1/20",
    "quarter": "25 1/4",
    "half halves": "1/2",
    "third": "1/3",
    "fourth": "1/4",
    "fifth": "1/5",
    "sixth": "1/6",
    "seventh": "1/7",
    "eighth": "1/8",
    "ninth": "1/9",
    "tenth": "1/10",
    "twelfth": "1/12",
    "hundredth": "1/100",
    "thousandth": "1/1000",
}
SCALES = {
    word + plural: tuple(map(Fraction, factors.split()))
    for words, factors in _SCALES.items()
    for word in words.split()
    for plural in ("", "s")
}

# These do to a number what the calculator does not follow, so a sum beside one is not judged.
UNFOLLOWED = _set_of(
    """
    times plus minus multiplied divided twice thrice double doubled triple tripled halved half
    than off over from squared cubed power root reciprocal inverse negative opposite factorial
    sin cos tan log ln exp abs floor ceil ceiling int round max min gcd gcf hcf lcm choose
    am pm a.m p.m o'clock oclock noon midnight uhr
    doppelte hälfte moitié doble mitad negativ
    """
)
# "A total of 3 x 4 = 12" is a plain sum, and "the average of 3 + 5 = 4" is not.
PLAIN_BEFORE_OF = _set_of("total cost price distance profit length time rate speed weight amount")
# A number after one of these may be a label, as in "Day 2 - 5 = 5".
LABELS = _set_of("step day week month year part question q line no number case option schritt")
# A dash after one of these is punctuation, as in "Then - 20 + 5 = 25".
HEADINGS = _set_of("so then now next first answer check working")
# These join the parts of one amount, as in "3 boxes and 4 eggs".
CONNECTIVES = _set_of("and with or to und et y")
# With one of these, a result may be rounded to tens or hundreds.
ROUGHLY = _set_of(
    "about approx approximately around roughly nearest nearly almost round rounded rounding "
    "estimate estimated sf significant etwa ungefähr environ aproximadamente"
)
# With one of these, the writer does not claim that the sum holds, or counts in another way.
DISOWNED = _set_of(
    "false wrong incorrect incorrectly impossible contradiction mistake untrue falsch faux "
    "borrow borrowing regroup regrouping binary octal hexadecimal base-2 xor clock"
)
