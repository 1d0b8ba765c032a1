"""The baseline for the adaptive strategy: the CoT Tool alone, asked again and again.

It takes the arguments of `mathvote eval`, and makes exactly `--max-calls` calls for each problem.
The commonest answer wins. The run's folder is an ordinary one, for `mathvote compare`.
"""

import sys
from collections.abc import Sequence

from mathvote import Attempt, Candidate
from mathvote.cli.entry import main
from mathvote.solver.method import Method
from mathvote.solver.strategies import SAMPLING_TEMPERATURE, STRATEGIES, Plan


def self_consistency(
    method: Method, attempts: Sequence[Attempt], _: Sequence[Candidate]
) -> list[Plan]:
    """As in the adaptive strategy, the first attempt is at the user's own temperature."""
    if len(attempts) >= method.max_calls:
        return []
    temperature = max(method.temperature, SAMPLING_TEMPERATURE if attempts else 0)
    return [Plan("cot", temperature, calls=1)]


if __name__ == "__main__":
    STRATEGIES["self-consistency"] = self_consistency
    sys.argv[1:1] = ["eval", "--strategy", "self-consistency", "--tools", "cot"]
    main()
