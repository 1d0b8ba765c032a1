"""Guesses how a reply goes on, from what followed the same words earlier in its own sequence.

Replies mostly repeat phrases of their prompt. Each guess that the network confirms saves a step
without changing the reply, and each wrong one costs the work for a token.
"""

from collections import Counter

import numpy as np

_LONGEST_MATCH, _MOST_GUESSES = 5, 12
# Fitted to replies on development problems: a token that followed once in the examples follows
# again one time in four, and one that followed in the question or the reply counts twice.
_DOUBT, _OWN_WEIGHT = 3, 2
# In the work for one token: what a step costs in any case, and what each request adds to that.
_STEP_COST, _REQUEST_COST = 8, 0.3


def guess(tokens: list[int], fixed: int, requests: int) -> list[int]:
    """The next tokens, as far as they are likely enough to be worth their work.

    The first `fixed` tokens are worked examples. `requests` share the step, and the more they are,
    the less a right guess saves.
    """
    break_even = 1 / (1 + _REQUEST_COST + _STEP_COST / requests)
    guessed: list[int] = []
    chance = 1.0
    while len(guessed) < _MOST_GUESSES and (followers := _followers(tokens + guessed, fixed)):
        ((token, weight),) = followers.most_common(1)
        chance *= weight**2 / (followers.total() ** 2 + _DOUBT)
        if chance < break_even:
            break
        guessed.append(token)
    return guessed


def _followers(tokens: list[int], fixed: int) -> Counter[int]:
    """The weight of each token that followed the longest earlier matches of the last few."""
    known = np.array(tokens)
    places = np.flatnonzero(known[:-1] == known[-1]) + 1
    for back in range(2, min(_LONGEST_MATCH, len(tokens)) + 1):
        longer = places[(places >= back) & (known[places - back] == known[-back])]
        if not longer.size:
            break
        places = longer
    followers: Counter[int] = Counter()
    for place in places:
        followers[tokens[place]] += _OWN_WEIGHT if place >= fixed else 1
    return followers
