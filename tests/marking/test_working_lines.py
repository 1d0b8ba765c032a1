import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote.answers.question import Question
from mathvote.marking.working.slips import find_slips
from tests.support.needs import cases

QUESTION = Question("How many are there?")

RIGHT = r"""
Step 2: 12 x 7 = 84 | Step 3. 5 + 3 = 8 | 2) 6 + 6 = 12 | (1) 12 x 7 = 84 | 1. 20 + 5 = 25
Q3 - 9 x 9 = 81 | Day 2 - 3 x 4 = 12 | 2 - 15 + 5 = 20 | Step 1 : 12 x 7 = 84 | b) 4 + 4 = 8
Step 2 - 10% = 8 | Step 1 200 + 300 = 500 | Step 1 1/2 + 1/4 = 3/4 | Week 1: 5 + 3 = 8
• 20 + 5 = 25 | * 20 + 5 = 25 | – 20 - 5 = 15 | -20 + 5 = 25 | + 5 = 25 | Total - 20 + 5 = 25
- Step 1 - 12 x 7 = 84 | Step 1 – 20 – 5 = 15 | Part 2 - 40 ÷ 8 = 5 | - 1. 20 + 5 = 25
√9 + 16 = 5 | √9 + 16 = 19 | sqrt(9 + 16) = 5 | ∛(20 + 7) = 3 | √2 = 1.41 | √8 = 2√2
\sqrt{9 + 16} = 5 | \sqrt[3]{27} + 1 = 4 | the square root of 9 + 16 = 5 | root 9 + 16 = 5
³√27 + 1 = 4 | √16 = ±4 | √(3² + 4²) = 5 | 8^2/3 = 4 | 2^-1 = 0.5 | 2**3 = 8 | 5! = 120
3·4 + 2 = 14 | 2·5 + 1 = 3.5 | 3 ⋅ 4 = 12 | 3 X 4 = 12 | 3x4 = 12 | 3 x -4 = -12 | 2(3 + 4) = 14
24:2 + 2 = 14 | 2 : 3 = 10 : 15 | 2:3:5 = 4:6:10 | 3 : 1 = 4 parts | 12 : 8 = 1.5 | 2 : 3 = 40%
45 + 30 = 1 hour and 15 minutes | 45 + 30 = 1h 15min | 45 + 30 = 1:15 | 45 + 30 = 1.25 hours
45 min + 30 min = 1 h 15 | 1 m + 50 cm = 150 cm | 5 cm + 3 cm = 80 mm | 750 + 500 = 1.25 kg
60 + 70 = 1 m 30 cm | 2 hours x 60 = 120 minutes | 3 weeks x 2 = 42 days | 1/2 hour + 15 = 45
30 minutes x 60 km/h = 30 km | 2 weeks x $5 = $70 | 9 + 8 = 1 ft 5 in | 10 + 7 = 2 weeks 3 days
3 x 45p = £1.35 | 3 x £0.45 = 135p | 8 x 45 = $3.60 | £2 - 45 = £1.55 | 3 x 45 = 1.35
4 x 0.9 = 360c | 3 x 45 = 1,35 € | £5 - 45p = £4.55 | 1 hour - 15 = 45 minutes | 2 m x 50 cm = 1 m²
3/4 = 15 | 10% = 8 | 1/4 = £5 | 1/2 + 1/4 = 15 pupils | 1 - 1/4 = 15 | 5/4 = 25 | 1/10 = 0.8
100% - 20% = $40 | 120% = 60 | 3/4 of the class = 15 | 1 box = 12 | 5 = 20 sweets | 2/5 = 2 kg
10 + 5 = 3 mod 12 | 9 + 5 ≡ 2 (mod 12) | 17 mod 5 = 2 | 9 + 5 = 2 o'clock | 10 + 4 = 2pm
9 + 5 = 2 \pmod{12} | 3:30 + 45 = 4:15 | 101 + 11 = 1000 in binary | 5 + 4 = 11 (base 8)
8 + 7 = 5, carry the 1 | 6 x 7 = 2 (carry 4) | 8 + 7 = 15 carry 1 | 2 - 7 = 5 borrow 1
8 + 7 = 5 c 1 | 9 + 4 = 3 and carry 1 | 8 + 7 = 5 with 1 carried | 8 + 7 = 1 ten and 5 ones
17 / 5 = 3 R2 | 17 ÷ 5 = 3r2 | 17 : 5 = 3 Rest 2 | 17 ÷ 5 = 3 with 2 left over | 17÷5=3……2
17 ÷ 5 = 3 remainder 2 | 17 ÷ 5 = 3 2/5 | 17 ÷ 5 = 3 boxes, remainder 2 | 17 % 5 = 2 | 17 // 5 = 3
5 + 3 = 8 x 2 = 16 + 1 = 17 | 10 - 3 = 2 x 7 = 14 | 3 + 4 = 7² = 49 | 20 + 4 = 24/2 = 12
12 x 7 = 70 + 14 = 84 | 3 x 4 = 12 and 5 x 2 = 10 | 3 + 4 = 7, 7 + 2 = 9 | 10/3 = 3.33 x 3 = 9.99
20% of 50 = 10 | 80 + 10% = 88 | 15/60 x 100 = 25% | 20 / 80 = 25% | 20% x 50 / 100 = 10
20% off 50 = 40 | 33% of 90 = 30 | 0.33 x 300 = 100 | 3.14 x 25 = 78.54 | 3 out of 12 = 25%
10 / 3 = 3.33 | 53 / 4 = 14 cars | 2/3 = 0.666... | 48 x 21 = 1000 roughly | 48 x 21 ≈ 1000
1 1/2 + 2 = 3.5 | 1½ + 1½ = 3 | 6 ÷ 1/2 = 12 | 1/2(10) + 3 x 2 = 11 | 2\frac{1}{2} \times 2 = 5
1,200 + 300 = 1,500 | 1 200 + 300 = 1 500 | 2,5 x 2 = 5 | 1.200 + 300 = 1.500 | 3 x 400 = 1.2k
2 dozen + 3 + 4 = 31 | 12 + 12 = 2 dozen | 500,000 x 4 = 2 million | 4 quarters + 2 dimes = $1.20
3 cars + 2 bikes = 16 wheels | 3 pens + 4 pencils = $8 | 4 cars x 2 = 32 wheels | 6 + 6 = 6 pairs
2x + 3 = 11 | 3 x + 4 = 10 | x + 3 + 4 = 10 | 2m + 3 = 11 | 5 + 3 = 2y | 3x - 4 = 11 | 3x(4+1) = 30
cost - 3 + 4 = 10 | 20 + 4 = 2 * cost | f(2 + 3) = 10 | log 100 + 1 = 3 | 1 + 2 + ... + 10 = 55
Half of 20 + 4 = 14 | The average of 3 + 5 = 4 | twice 3 + 4 = 10 | 12 + 8 = 2 lots of 10
The gap is 40 - 75 = 35 | pages 10 - 20 = 11 pages | 10 + 20 / 2 = 15 | 60 / 2+3 = 12
Is 3 x 4 = 13? | 0 + 5 = 3, which is false | 3 + 4 <= 9 | 3 + 4 != 9 | 9 + 3 = 2 + □ | 1/0 = 0
4 pots for a total of 4*45 = $180 | 40% of 200 GB is (40/100) * 200 = 80 GB | 2S + 30 = 110
tax ($24) + fees ($10 * 12) = $144 | because 14, 400 / 80 = 180 | 30-50 years old:40(.60)=24
140 (breakfast) + 35 (lunch) = 175 | 3 x 4 = 12! | She had 5, and got 3 + 4 = 12 | 9^9^9^9 = 1
"""
WRONG = r"""
Step 1 - 12 x 7 = 86 | Step 2: 5 + 3 = 9 | - 20 + 5 = 26 | • 20 + 5 = 26 | 2) 6 + 6 = 13
b) 4 + 4 = 9 | (1) 12 x 7 = 74 | 9 - 4 = 6 | She has 9 - 4 = 6 left | 30 x 40 = 120 | 84/7 = 13
√(9 + 16) = 7 | √49 = 8 | 3 · 4 + 2 = 15 | 24 : 2 = 13 | 24 : 2 + 2 = 15 | 2 : 3 = 10 : 12
45 + 30 = 1 hour 25 minutes | 3 x 45 = £1.45 | 3 x 45p = £1.45 | 9 + 5 = 3 (mod 12)
8 + 7 = 4 carry 1 | 17 ÷ 5 = 3 r 1 | 17 ÷ 5 = 2 r 7 | 23 / 4 = 5 remainder 2 | 17 ÷ 5 = 3.2
12 × 7 = 74 - 4 = 70 | 12 × 7 = 84 - 4 = 81 | 3 x 4 = 13 and 5 x 2 = 10 | 25 : 4 = 6 r 3
10% of 80 = 10 | 25% × 200 = 25 | 15% of £60 = £6 | 20% of 50 = 1000 | 100% - 20% = 70% | 1/4 = 40%
1/4 + 1/4 = 2/8 | 2/3 - 1/2 = 1/1 | 3/4 of 20 = 12 | 1/2 x 1/3 = 2/6 | 1/4 = 0.4 | 6/8 = 2/3
1/2 + 1/4 = 2/6 | ½ + ⅓ = ⅖ | 1 1/2 + 2 1/2 = 3 | 3/4 ÷ 1/4 = 4 | 2/5 + 1/5 = 3/10 | 12/4 = 4
2 kg + 3 kg = 6 kg | 5m + 3m = 9m | 5 cm + 3 cm = 80 cm | 1 m + 50 cm = 51 cm | £3 + £4 = £8
$12.08 + $9.85 = $22.03 | 4 cm x 5 cm = 25 cm² | 60 km / 2 h = 40 km/h | 5 hours x $8/hour = $45
2³ = 6 | 10^2 = 20 | (-3)² = -9 | 2^3 + 1 = 7 | 4! = 12 | -3 x -4 = -12 | 0.3 x 0.2 = 0.6 | 5² = 10
8 girls + 7 boys = 16 pupils | 12 apples - 5 apples = 8 apples | 3 boxes x 12 = 38 eggs
So he earns a total of 30 x $10 = $310. | Tom buys 3 packs, so 3 × 8 = 21 pens in all.
她还有40-14=32个。 | Sie hat 3 · 4 = 14 Äpfel. | 7 times 8 equals 54 | 1,200 + 300 = 1,400
\(\frac{1}{2} + \frac{1}{3} = \frac{2}{5}\) | $12 \times 7 = 86$ | **12 x 7 = 86** | 2(3 + 4) = 10
\[ 2 \text{ books} \times 3 \text{ kg/book} = \boxed{7} \] | area = 6 x 7 = 48 | x = 12 / 4 = 4
"""


def lines(table):
    return [line for row in table.strip().splitlines() for line in row.split(" | ")]


def slips(line, question=QUESTION):
    return [str(slip) for slip in find_slips(line, Question.of(question))]


@pytest.mark.parametrize("case", cases("working"))
def test_each_kind_of_line(case):
    assert bool(slips(case["line"])) == case["wrong"]


def test_a_line_that_is_right_under_some_reading_is_left_alone():
    assert {line: slips(line) for line in lines(RIGHT) if slips(line)} == {}


def test_a_line_that_is_wrong_under_every_reading_is_caught():
    assert [line for line in lines(WRONG) if not slips(line)] == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("So she has 14 × 6 = 86 jars in all.", "14 × 6 gives 84, not 86"),
        ("1/2 + 1/3 = 2/5", "1/2 + 1/3 gives 5/6, not 2/5"),
        ("10 / 3 = 3 r 2", "10 / 3 gives 3 r 1, not 3 r 2"),
        ("1/4 = 40%", "1/4 gives 25%, not 40%"),
        ("1 m + 50 cm = 51 cm", "1 m + 50 cm gives 1.5 m, not 51 cm"),
        ("- 20 + 5 = 26", "20 + 5 gives 25, not 26"),
        ("Step 1 - 12 x 7 = 86", "12 x 7 gives 84, not 86"),
    ],
)
def test_a_slip_says_what_the_sum_gives(line, said):
    assert slips(line) == [said]


@pytest.mark.parametrize("line", ["2 + 3 × 4 = 20", "4 - 9 = 5", "-3 + 5 = 8"])
def test_a_sum_from_the_question_is_read_as_it_is_printed(line):
    assert not slips(line)
    assert slips(line, f"Work out {line.partition('=')[0]}.")


SIGNS = {"+": operator.add, "-": operator.sub, "×": operator.mul, "÷": Fraction}


@given(
    st.sampled_from(["", "Step 4: ", "- ", "3) ", "So she has ", "Total = "]),
    st.integers(100, 999),
    st.sampled_from(list(SIGNS)),
    st.integers(2, 99),
    st.sampled_from(["", ".", " jars.", " in all"]),
)
def test_a_true_sum_passes_and_a_changed_result_does_not(opening, first, sign, second, ending):
    first *= second if sign == "÷" else 1
    result = SIGNS[sign](first, second)
    assert not slips(f"{opening}{first} {sign} {second} = {result}{ending}")
    assert slips(f"{opening}{first} {sign} {second} = {result + 1}{ending}")


PIECES = [*"0129.,+-*/^%()=:!x$√²{} ", " = ", "cm", " r ", "\\frac", " of ", " mod ", "hour", "π"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=2).map("=".join))
def test_any_text_is_judged_without_an_error(line):
    assert all(" gives " in slip for slip in slips(line))
