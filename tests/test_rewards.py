"""The reward functions, called as TRL and verl call them."""

from mathvote.rewards import accuracy_reward, compute_score


def said(text):
    return [{"role": "assistant", "content": text}]


def test_trl_gets_a_reward_for_each_completion_and_none_without_a_key():
    completions = [
        said(r"\boxed{\frac{1}{3}}"),
        said(r"\boxed{0.5}"),
        "It is 7.",
        said("7"),
        said("7"),
    ]
    solution = [
        "1/3",
        r"So we get $\boxed{\frac13}$.",
        "7",
        "",
        "See the proof in the back of the book",
    ]
    rewards = accuracy_reward(
        prompts=[""] * 5, completions=completions, completion_ids=[[]] * 5, solution=solution
    )
    assert rewards == [1.0, 0.0, 1.0, None, None]


def test_the_last_turn_of_the_assistant_counts():
    turns = [*said(r"\boxed{6}"), {"role": "tool", "content": "6"}, *said(r"\boxed{7}")]
    assert accuracy_reward([turns, said(None), []], ["7"] * 3) == [1.0, 0.0, 0.0]


def test_a_question_sets_the_standard():
    assert accuracy_reward([said("6/8")] * 2, ["3/4"] * 2, problem=["Simplify 6/8.", ""]) == [0, 1]
    assert compute_score("math", "6/8", "3/4", {"question": "Simplify 6/8."}) == 0.0


def test_verl_gets_one_score_and_hedging_earns_nothing():
    def score(reply):
        return compute_score(
            data_source="openai/gsm8k", solution_str=reply, ground_truth="84", extra_info=None
        )

    assert score("12 * 7 = 84\n#### 84") == 1.0
    hedges = [r"\boxed{74} or \boxed{84}", r"\boxed{74, 84}", "<think>It is 84", r"\boxed{84"]
    assert [score(each) for each in hedges] == [0.0] * 4
