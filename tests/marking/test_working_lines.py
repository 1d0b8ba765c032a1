import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote.answers.question import Question
from mathvote.marking.working.slips import find_slips, slips_by_line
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
Step 1 12 x 7 = 84 | step two: 3 x 4 = 12 | #1 - 12 x 7 = 84 | Task 3 - 20 - 5 = 15
Q.2 5 + 5 = 10 | 1.) 5 + 5 = 10 | ii) 7 - 2 = 5 | → 7 - 2 = 5 | -- 20 + 5 = 25 | + 20 + 5 = 25
· 3 · 4 = 12 | Step 1 - 84 - 4 = 80 | Stage 2 - 3² = 9 | Box 1 - 1/2 = 0.5 | Monday - 3 + 4 = 7
Tom has - 3 + 4 = 7 | a - 3 + 4 = 7 | 1 - √16 = 4 | Step 3 - √16 = 4 | Line 2 - 5² = 25
Item 2 - 5² = 25 | 2 - 20% of 50 = 10 | 1: 3² = 9 | √25 - 9 = 4 | 2√9 + 16 = 10 | √ 144 = 12
√(16) + 9 = 13 | √2 x √2 = 2 | √50 = 7.07 | √50 = 7 | 3√27 = 3 | 4 + √9 + 16 = 9 | √1/4 = 1/2
c = √3² + 4² = 5 | 3 . 4 = 12 | 24 ÷ 2 + 2 = 14 | 100 : 4 : 5 = 5 | 24: 2 + 2 = 14
24 :2 + 2 = 14 | 24: 2 = 12 | 36:12 + 2 = 5 | 10 + 24: 2 = 22 | 3 x 24: 2 + 1 = 37 | 5 ÷ 2 = 2,5
12 : 4 = 3 : 1 | 5)35 = 7 | 35 \ 5 + 1 = 8 | 50 + 50 = 1 h 40 | 50 + 50 = 1hr 40 mins
50 + 50 = 1.40 hours | 50 + 50 = 1 hour, 40 minutes | 30 + 30 = an hour | 30 + 30 = 1 hour
90 + 45 = 2¼ hours | 40 + 35 = 1 min 15 sec | 18 + 12 = 1 day 6 hours | 8 + 7 = 1 year 3 months
600 + 700 = 1 kg 300 g | 600 + 700 = 1 l 300 ml | 75 + 50 = 1.25 m | 2.45 + 0.30 = 3.15
2.45pm + 30 = 3.15pm | 9.40 + 35 minutes = 10.15 | 1h45 + 30 = 2h15 | 10 + 9 = 1 lb 3 oz
150 + 60 = 3 and a half hours | 150 / 60 = 2 hours 30 minutes | 150 / 60 = 2 h 30
3 x 25 = 1 Stunde 15 Minuten | 3 x 25 = 1 heure 15 | 45 + 30 = 1小时15分 | 90 x 2 = 3 horas
1.5 x 60 = 1 hour 30 minutes | 2 x 45 = 1 1/2 hours | 7 x 3 = 3 weeks | 40 x 3 = 1 m 20
11 + 3 = 1'2" | 3 x 45 = 1 pound 35 | 3 x 45 = £1 and 35p | 3 x 45 = 1 dollar 35 cents
3 x 45 = €1,35 | 3 x 45 = $1.35 each | 3 x 45 = Rs 1.35 | 3 x 45 = R1.35 | 50 + 50 = £1
3 x 45 = £1.35p | 3 x 50 = 1.5 pounds | 500 - 135 = £3.65 | 5 - 1.35 = 365p
£5 - 3 x 45 = £3.65 | 3 x 45 + 2 = £3.35 | 5 - 135 = £3.65 | 3 x 45 = 1,35 zł
3 x 45 = USD 1.35 | 25 x 4 = 1 dollar | 3 x 50 = 1.5 kr | 1/4 = 5 | 2/4 = 10 pupils
4/4 = 20 pupils | 100% = 20 | 1/4 = 5 so 3/4 = 15 | 0.25 = 5 pupils | ¼ = 5 | 1/5 = 1 | 5/5 = 30
8/8 = 24 | 1/4 of class = 5 | 3 x 1/4 = 15 pupils | 1/3 = 1/2 hour | 3 parts + 2 parts = 40
3 + 2 = 5 parts = £40 | 1/4 x 3 = 15 pupils | 1/2 = 0.75 kg | 1/4 = 2 1/2 | 3/8 - 1/8 = 10
11 + 4 = 3 on the clock | 5 + 4 = 2 modulo 7 | 5 x 3 = 1 (mod7) | (mod 12) 9 + 5 = 2
Mod 12: 9 + 5 = 2 | 9 + 5 = 2, mod 12 | 9 + 5 = 2 [mod 12] | 9 + 5 = 2 hours (mod 12)
9 + 5 = 14 = 2 (mod 12) | 9 + 5 = 2 = 14 (mod 12) | 22 + 5 = 3 am | 9 + 5 = 2 p.m.
3 - 5 = 10 (mod 12) | 8 + 7 = 5 carry one | 8 + 7 = 5, carry the one | 8 + 7 = 5 (1 to carry)
8 + 7 = 5, 1 carried | 8 + 7 = write 5 carry 1 | 8 + 7 = 5 and carry the 1 | 8 + 7 = 5; carry 1
8 + 7 = 5. Carry 1 | 8 + 7 = 5 Übertrag 1 | 8 + 7 = 5 carrying 1 | 7 x 8 = 6 carry 5
8 + 7 = 5 carry over 1 | 8 + 7 = 5 exchange 1 ten | 13 - 7 = 6 (borrowed) | 17 ÷ 5 = 3 rem. 2
17 ÷ 5 = 3 r. 2 | 17 ÷ 5 = 3 and 2 over | 17 ÷ 5 = 3 (r2) | 17 ÷ 5 = 3 R 2/5 | 170 ÷ 50 = 3 r 20
17 ÷ 5 = 3, 2 left | 17 ÷ 5 = 3 r = 2 | 20 ÷ 5 = 4 r 0 | (10 + 7) ÷ 5 = 3 r 2
17 ÷ 5 = 3 r 2 = 4 cars | 3 r 2 + 1 = 4 r 2 | 1234 ÷ 10 = 123 r4 | 6 + 11 ÷ 5 = 3 r 2
17 ÷ 5 = 3 rest 2, so 4 | 12 × 7 = 84 ÷ 2 = 42 + 1 = 43 | 5 + 5 = 10 x 10% = 1 | 3 x 3 = √9 = 3
2 + 2 = 4² = 16 | 12 x 7 = 84 pears - 4 = 80 | 12 x 7 = 84 - 4 bad = 80
10 + 10 = 20 ÷ 3 = 6 r 2 | 5 x 4 = 100 - 20 = 80 | 3 + 4 = (7 x 2) + 1 = 15
50 x 2 = 100 + 10% = 110 | 6 x 2 = 12, + 3 = 15 | 6 x 2 = 12 then + 3 = 15
6 x 2 = 12 then x 3 + 1 = 37 | 6 x 2 = 12, - 3 + 1 = 10 | 6 x 2 = 12 then double it + 1 = 25
7 + 3 = 10 + 4 + 5 + 6 + 7 = 32 | 10 - 4 = 1/2 of 6 = 3 | 7.5/1/2 = 15
6 x 0.5 = 3 laps more on the second 10 minutes | 5 less 3 + 1 = 3 | 5 por 3 + 1 = 16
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
30% of 90 = 30 | 50% of 80 = 30 | 5% of 200 = 100 | 10% × 50 = 15 | 20 percent of 50 = 15
20% of £50 = £15 | 20% of 50 pupils = 15 pupils | 25% of 80 = 25 | 15% of 200 = 35
1/3 + 1/4 = 2/7 | 2/3 + 1/6 = 3/9 | 3/4 - 1/2 = 2/2 | 1/2 + 1/2 = 2/4 | 3/5 + 4/5 = 7/10
2/3 + 3/4 = 5/7 | 1/2 ÷ 1/4 = 1/8 | 3 m + 4 m = 8 m | 2 hours + 3 hours = 6 hours
250 g + 500 g = 850 g | 10 km - 4 km = 5 km | $5 + $3 = $9 | 45 min + 20 min = 55 min
3 l + 4 l = 8 l | 12 cm × 2 = 26 cm | 5 apples + 3 apples = 9 apples | 20p + 30p = 60p
30° + 60° = 100° | 5 kg x 3 = 18 kg | 20 / 6 = 3 r 1 | 29 ÷ 4 = 7 R 3 | 25 ÷ 4 = 5 r 1 | 4² = 8
2^4 = 8 | 3^3 = 9 | 10³ = 100 | 2**3 = 6 | 1.5² = 3 | 5² + 1 = 11
Then he has 7 × 8 = 54 marbles left. | In total there are 15 + 27 = 43 children.
She pays 3 × $4 = $14 altogether. | Each gets 36 ÷ 4 = 8 sweets | That leaves 100 - 37 = 73.
There are 6 boxes, so 6 x 12 = 62 eggs | The area is 8 x 5 = 45 square metres.
So 9 x 6 = 56 cm | It takes 3 x 15 = 35 minutes | He earns 8 x 12 = $86 a day
0.5 + 0.25 = 0.30 | 2.5 x 4 = 8 | 1.2 x 1.2 = 1.4400001 | 100 ÷ 8 = 12.25 | 7 x 0 = 7
25 - 5 - 3 = 18 | 12 + 7 = 84 | 36 ÷ 4 = 8 | 7 x 8 = 54 ✓ | A total of 5 + 6 = 12 cars
The number of pears = 12 x 7 = 74 | The cost of 3 pens is 3 x 4 = 13
3 V + 2 V = 6 V | 20 °C + 5 °C = 26 °C | 2 km + 300 m = 2.03 km | 3 MB + 4 MB = 8 MB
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
        ("20 - 3 x 4 = 13", "20 - 3 x 4 gives 8, not 13"),
        ("8.33 * 2/3 = 5.66", "8.33 * 2/3 gives 5.55333333, not 5.66"),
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


@pytest.mark.parametrize(("result", "wrong_lines"), [(74, []), (75, [2])])
def test_a_line_may_carry_on_from_the_one_before(result, wrong_lines):
    found = slips_by_line(["12 x 7 = 84", f"- 4 - 6 = {result}"], QUESTION)
    assert [line for line, _ in found] == wrong_lines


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
