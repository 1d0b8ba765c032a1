import contextlib
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote.marking.calculator import CalculatorError, TooLarge, Undefined, calculate


def value(formula):
    return calculate(formula, lambda name: None).value


def joined(parts):
    sides = st.tuples(parts, st.sampled_from("+-*/"), parts).map(" ".join)
    return sides | sides.map("({})".format) | sides.map("-({})".format)


@given(st.recursive(st.decimals(-999, 999, places=2).map(str), joined, max_leaves=12))
def test_it_matches_pythons_precedence_and_exact_arithmetic(formula):
    try:
        expected = eval(re.sub(r"[\d.]+", r"Fraction('\g<0>')", formula))
    except ZeroDivisionError:
        with pytest.raises(Undefined):
            value(formula)
    else:
        assert value(formula) == expected


@given(
    st.lists(
        st.sampled_from([*"0129.+-*/^%(),x ", "sqrt", "round", "max", "pi", "1e999", "²"])
    ).map("".join)
)
def test_any_text_gives_a_number_or_its_own_error(text):
    with contextlib.suppress(CalculatorError):
        assert isinstance(value(text), Fraction)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("8.11 - 5.91", "11/5"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-1", "1/2"),
        ("7 % 4 + 7 // 2", "6"),
        ("3 x 4", "12"),
        ("sqrt(9/4)", "3/2"),
        ("round(2.5) + round(0.125, 2)", "313/100"),
        ("ceil(53 / 4)", "14"),
        ("200 * (100 - 15%) / 100", "170"),
        ("60 / 100 * 15%", "9"),
        ("60 * (1 - 15% / 100)", "51"),
        ("60 * 15% * 0.01", "9"),
        ("60 * (15% + 5%) / 100", "12"),
        ("60 * 50% * 10% / 100 / 100", "3"),
        ("(100 - 60 * 15%) / 100", "91/100"),
        ("(200 + 200 * 10%) / 100", "11/5"),
        ("15% * 100", "15"),
        ("comb(5, 2) + 3!", "16"),
    ],
)
def test_formulas(formula, result):
    assert value(formula) == Fraction(result)


@pytest.mark.parametrize(
    ("formula", "error"),
    [
        ("1+" * 600 + "1", TooLarge),
        ("(" * 40 + "1" + ")" * 40, TooLarge),
        ("9^9^9", TooLarge),
        ("(10^9)!", TooLarge),
        ("1e999 * 1e999", TooLarge),
        ("round(1, 10^9)", TooLarge),
        ("1 / (2 - 2)", Undefined),
        ("sqrt(-1)", Undefined),
    ],
)
def test_bounds(formula, error):
    with pytest.raises(error):
        value(formula)
