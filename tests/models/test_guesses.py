import pytest

from mathvote.models.embedded.guesses import guess

PHRASE = [1, 2, 3, 4, 5, 6]


def examples(*endings):
    return [token for ending in endings for token in (*PHRASE, *ending)]


def after_the_phrase(earlier, requests, fixed=None):
    return guess([*earlier, 99, *PHRASE], len(earlier) if fixed is None else fixed, requests)


def test_what_every_example_has_is_guessed_up_to_where_they_differ():
    assert after_the_phrase(examples(*([7, 8, own] for own in range(20, 25))), 16) == [7, 8]


def test_a_long_match_is_not_followed_where_each_example_goes_its_own_way():
    assert after_the_phrase(examples(*([own] for own in range(20, 25))), 1) == []


@pytest.mark.parametrize(("requests", "guessed"), [(1, [7]), (16, [])])
def test_a_long_shot_is_taken_only_where_few_share_the_step(requests, guessed):
    assert after_the_phrase(examples([7, 8, 9]), requests) == guessed


def test_the_question_is_trusted_more_than_an_example():
    assert after_the_phrase(examples([7, 8, 9]), 1, fixed=0) == [7, 8, 9]


def test_the_longest_match_wins_over_many_short_ones():
    assert after_the_phrase([6, 50, 6, 50, 6, 50, *PHRASE, 7, 8], 1) == [7]


@pytest.mark.parametrize("tokens", [[1], [1, 2], PHRASE])
def test_nothing_is_guessed_after_a_new_token(tokens):
    assert guess(tokens, 0, 1) == []


def test_a_loop_is_followed_only_so_far():
    assert guess([1, 2] * 200, 0, 1) == [1, 2] * 6
