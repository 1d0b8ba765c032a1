import contextlib

import pytest

from mathvote import Cause, Solver
from mathvote.answers.question import Question
from mathvote.marking.arithmetic import find_slips
from tests.support.needs import cases
from tests.support.scripted import ScriptedModel


@pytest.fixture(scope="module")
def attempt(executor):
    """One model and one solver serve every case."""
    with (
        contextlib.closing(ScriptedModel()) as model,
        Solver(base_url=model.url, model="scripted", executor=executor.address) as solver,
    ):

        def attempt(tool, reply, question="A question?", strategy="adaptive"):
            model.script = lambda call: reply
            return solver.solve(question, tools=[tool], strategy=strategy).attempts[0]

        yield attempt


@pytest.mark.parametrize("strategy", ["paper", "adaptive"])
@pytest.mark.parametrize("case", cases("replies"))
def test_case(attempt, case, strategy):
    result = attempt(case["tool"], case["reply"], case.get("question", "A question?"), strategy)
    assert result.answer == case["answer"], result.error
    assert bool(result.error and result.cause) == (case["answer"] is None)
    assert "the tool raised" not in str(result.error)


@pytest.mark.parametrize("case", cases("reading"))
def test_reading(attempt, case):
    result = attempt(case["tool"], case["reply"], case["question"])
    printings = [result.answer, result.value and result.value.written]  # 0.75 is written 3/4.
    assert {case["answer"], *case.get("also", ())} & set(printings), result.error
    assert "recalculated" not in [step.label for step in result.work]


@pytest.mark.parametrize(
    ("tool", "reply", "question", "answer", "unit"),
    [
        ("math", "Symbols:{a: 5}\npatterns = a * 10\nunit = cm", "", "50", "cm"),
        ("math", "Symbols:{unit: 5}\npatterns = unit * 10", "", "50", None),
        ("code", "result = 50\nunit = 'km/h'  # speed", "", "50", "km/h"),
        ("code", "unit = 5\nresult = unit * 10", "", "50", None),
        ("code", "result = {'value': 50, 'unit': 'cm'}", "", "50", "cm"),
        ("code", "result = 2, 'hours', 15, 'minutes'", "", "2 hours 15 minutes", None),
        ("code", "result = dict(x=5, y=0.1 + 0.2)", "", "x = 5, y = 0.3", None),
        (
            "code",
            "print('Area:', 21)\nprint('Rim:', 20)",
            "Find the area and the rim.",
            "Area = 21, Rim = 20",
            None,
        ),
        ("code", "print(171 / 8)", "Wie viele sind es?", "21.375", None),
        ("code", "result = 100000.1 - 100000", "", "0.1", None),
        (
            "code",
            "left = 0.3\nfor coin in (0.1, 0.2):\n    left -= coin\nans = left",
            "",
            "0",
            None,
        ),
        ("code", "result = 0.5 ** 60", "", "0.000000000000000000867361737988", None),
        (
            "code",
            "result = sympy.solve('x + 2 - (x + 5)')",
            "Solve x + 2 = x + 5.",
            "no solution",
            None,
        ),
        ("code", "result = []", "How many pears?", None, None),
        (
            "math",
            "Symbols:{x: ?}\nequation: x + 2 = x + 5\npatterns = x",
            "Solve x + 2 = x + 5.",
            "no solution",
            None,
        ),
        (
            "math",
            "Symbols:{x: ?}\nequation: x^2 = 4\npatterns = x",
            "Solve x^2 = 4.",
            "-2, 2",
            None,
        ),
        (
            "math",
            "Symbols:{a: 25}\npatterns = a / 6\nunit = kg",
            "How much, to 1 d.p.?",
            "4.2",
            "kg",
        ),
    ],
)
def test_units_parts_and_noise(attempt, tool, reply, question, answer, unit):
    result = attempt(tool, reply, question or "A question?")
    assert (result.answer, result.unit) == (answer, unit), result.error


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("def math_tool(a=4, b=3 * a, c=b + a):\n    return c\nresult = math_tool()", "16"),
        ("a = 1\ndef math_tool(a=4, b=3 * a):\n    return b\nresult = math_tool()", "3"),
        ("import sympy\nresult = sympy.sqrt(12)", "2*sqrt(3)"),
        ("import sympy\nresult = sympy.solve('x**2 - 4')", "-2, 2"),
        ("result = ['Ida', 'Bo']", "Ida, Bo"),
        ("result = (3, 4)", "(3, 4)"),
        ("result = 'Option 2'", "Option 2"),
        ("result = degrees(atan2(3, 0)) + factorial(3) + cos(pi)", "95"),
        ("def gcd(a, b):\n    return 1\nresult = gcd(4, 6)", "1"),
        ("import cmath\nresult = (7 + 2j) * cmath.exp(1j * cmath.pi / 2)", "-2 + 7i"),
        ("result = (1 + 2j) * (1 - 2j)", "5"),
        ("result = -3j", "0 - 3i"),
        ("result = 7 ** 9000 // 7 ** 8999", "7"),
    ],
)
def test_programs(attempt, reply, answer):
    assert attempt("code", reply).answer == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Symbols:{a: 31, b: 7}\nsold = a - b\nmoney = sold * 6\npatterns = money + 1", "145"),
        ("Symbols:{t-shirts: 9, sold: 2}\npatterns = t-shirts-sold", "7"),
        ("Symbols:{x: ?, b: 38}\nequation: x - b = 57\npatterns = x", "95"),
        ("Symbols:{L: ?, T: ?}\nL = 3T\nL + T = 52\npatterns = T", "13"),
        ("Symbols:{E: ?, from: 0.1}\nequations: 3 * E = from; N = E\npatterns = N", "1/30"),
        ("Symbols:{side: ?, area: 12}\nequation: side^2 = area\npatterns = side", "2*sqrt(3)"),
        ("Symbols:{x: ?, 2x + 1: ?}\nequation: 2x + 1 = 9\npatterns = x", "4"),
        ("Symbols:{a: 2, b: 1,300, a + b: 9}\npatterns = a + b", "1302"),
        ("Symbols:{a: 3}\nb = a * 2  # Twice as many, so b = 7\npatterns = b + 1", "7"),
        ("Symbols:{x: ?}\nequation: x - 2 = 5  # 2 are gone\npatterns = x", "7"),
        ("Symbols:{\n  a: 3,  # pears\n  b: 4  # plums\n}\npatterns = a + b", "7"),
        ("Symbols:{a: 3, # of plums: 9, b: 4}\npatterns = a + b", "7"),
        ("Symbols:{x: ?}\npatterns = x", None),
    ],
)
def test_steps_and_unknowns(attempt, reply, answer):
    result = attempt("math", reply)
    assert result.answer == answer, result.error


@pytest.mark.parametrize(
    ("equation", "error"),
    [
        ("x + 1 = x", "the equations have no solution"),
        ("x + y = 3", "the equations leave the answer open"),
        ("x = (1, 2)", "the equations could not be solved as they are written"),
        ("x + = 3", "the equations could not be solved as they are written"),
    ],
)
def test_an_error_speaks_of_the_models_equations(attempt, equation, error):
    result = attempt("math", f"Symbols:{{x: ?, y: ?}}\nequation: {equation}\npatterns = x")
    assert (result.cause, result.error) == (Cause.PROGRAM, error)


def test_a_programs_complex_number_agrees_with_a_written_one(solve, model):
    model.script = lambda call: (
        "result = (7 + 2j) * 1j" if call.tool == "code" else "The answer is 7i - 2."
    )
    assert solve().decision == "unanimous"


@pytest.mark.parametrize(
    ("reasoning", "stated", "slip"),
    [
        ("She pays $12.08 + $9.85 = $22.03.", "22.03", "21.93, not $22.03"),
        ("First 17 * 3 = 41. Then 41 + 1,000 = 1,041.", "1041", "51, not 41"),
        ("So 10 / 3 = 3.33.", "3.33", ""),
        ("So 53 / 4 = 14 cars.", "14", ""),
        ("So 1 1/2 + 2 = 3.5.", "3.5", ""),
        ("So 2 dozen + 3 + 4 = 31.", "31", ""),
        ("So 20 / 80 = 25%.", "25", ""),
        ("Half of 20 + 4 = 14.", "14", ""),
        ("The gap is 40 - 75 = 35.", "35", ""),
        ("她还有40-14=32个。", "32", "26, not 32"),
        ("A slip, 2 + 2 = 7, that leads nowhere.", "9", "4, not 7"),
    ],
)
def test_the_reasonings_arithmetic_is_checked_and_never_overwritten(
    attempt, reasoning, stated, slip
):
    reply = f"{reasoning} The answer is {stated}."
    result = attempt("cot", reply)
    shown = "".join(step.text for step in result.work if step.label == "recalculated")
    assert (result.answer, shown.partition(" gives ")[2]) == (stated, slip)


def test_arithmetic_with_decimal_commas_is_done_again():
    reasoning = "Das sind 1.200 * 2,5 = 3.500 Euro. Dazu 3.500 + 0,25 = 3.500,25 Euro."
    assert find_slips(reasoning, Question("Wie viel kostet es?")) == [
        "1.200 * 2,5 gives 3000, not 3.500 Euro"
    ]


@pytest.mark.parametrize("tool", ["math", "code", "cot"])
def test_every_tool_can_abstain(attempt, tool):
    assert attempt(tool, "This cannot be answered.").cause is Cause.ABSTAINED


@pytest.mark.parametrize(
    ("price", "tool", "reply", "answer"),
    [
        ("1500", "cot", "1500 * 12 = 18,000.\nThe answer is 18,000 dollars.", "18000"),
        ("1.500", "cot", "1,500 * 12 = 18,000.\nThe answer is 18,000.", "18000"),
        ("1.500", "cot", "1.500 * 12 = 18.000.\nThe answer is 18.000.", "18000"),
        ("1500", "cot", "The answer is 3.125.", "3.125"),
        ("1500", "cot", "The answer is 3,5.", "3.5"),
        ("1500", "cot", "Die Antwort ist 18.000.", "18000"),
        ("1500", "cot", "Die Antwort ist 3,125.", "3.125"),
        ("1500", "math", "equation: rate = 1.125\npatterns = 8 * rate", "9"),
        ("1.500", "math", "equation: rent = 1.500\npatterns = 12 * rent", "18000"),
    ],
)
def test_a_reply_in_english_has_english_numbers(solve, model, price, tool, reply, answer):
    model.script = lambda call: reply
    question = f"Jana zahlt jeden Monat {price} $ Miete. Wie viel zahlt sie in einem Jahr?"
    assert solve(question, tools=[tool]).answer == answer
