"""The baseline for the adaptive strategy: the CoT Tool alone, asked again and again.

It takes the arguments of `mathvote eval`. The commonest answer of `--max-calls` samples wins.
Samples that could not change the winner are not drawn, which saves time and leaves the accuracy as
it is. The run's folder is an ordinary one, for `mathvote compare`.
"""

import sys
from collections.abc import Sequence

from mathvote import Attempt, Candidate
from mathvote.cli.entry import main
from mathvote.voting.strategies import SAMPLING_TEMPERATURE, STRATEGIES, Plan, Strategy


class SelfConsistency(Strategy):
    """As in the adaptive strategy, the first attempt is at the user's own temperature."""

    def next_round(
        self, attempts: Sequence[Attempt], candidates: Sequence[Candidate]
    ) -> list[Plan]:
        left = self.max_calls - len(attempts)
        leader, rival, *_ = [*(len(candidate.tools) for candidate in candidates), 0, 0]
        # A tie goes to the earlier attempt, and so to a leader that has no rival yet.
        if not left or leader - rival > left or (leader == left and not rival):
            return []
        temperature = max(self.temperature, SAMPLING_TEMPERATURE if attempts else 0)
        return [Plan("cot", temperature, calls=1)]


if __name__ == "__main__":
    STRATEGIES["self-consistency"] = SelfConsistency
    sys.argv[1:1] = ["eval", "--strategy", "self-consistency", "--tools", "cot"]
    main()
