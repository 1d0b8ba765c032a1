"""The adaptive strategy when there is a profile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mathvote.domain.results import Attempt, Solution
from mathvote.voting.profile import Profile
from mathvote.voting.sources import Call, Source, Turn, calls_of
from mathvote.voting.strategies import FINAL_CAUSES, Plan, Strategy, is_hopeless, within_budget

# A call that settles less than this is not worth making.
LEAST_WORTH = 0.01


@dataclass(frozen=True, kw_only=True)
class Fitted(Strategy):
    """The profile's opening, and then one call at a time until the target is reached."""

    profile: Profile
    target: float

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        lacks_agreement = standing.agreement < self.min_agreement
        if not attempts:
            plans = self._opening()
        elif is_hopeless(attempts) or (self._is_sure(standing) and not lacks_agreement):
            plans = []
        else:
            plans = self._best_call(
                attempts, self._lacking_tools(standing) if lacks_agreement else ()
            )
        return within_budget(plans, self.calls_left(attempts))

    def _is_sure(self, standing: Solution) -> bool:
        """One attempt alone is not taken on trust, unless there is only one tool."""
        backing = len(standing.candidates[0].tools) if standing.candidates else 0
        is_backed = backing >= min(len(self.tools), 2) or not self.target
        return is_backed and (standing.confidence or 0) >= self.target

    def _opening(self) -> list[Plan]:
        tools = [
            tool for tool in self.profile.opening if tool in self.tools
        ] or self.opening_tools()
        return self.together(tools)

    def _lacking_tools(self, standing: Solution) -> list[str]:
        backing = standing.candidates[0].tools if standing.candidates else ()
        return [tool for tool in self.tools if tool not in backing]

    def _best_call(self, attempts: Sequence[Attempt], needed: Sequence[str]) -> list[Plan]:
        """The call that is expected to settle the most for its cost, if any is worth making.

        If tools are `needed` for agreement, it is one of theirs, whatever it is worth.
        """
        taken = Counter(calls_of(attempts))
        spent = {Source.of(each) for each in attempts if each.cause in FINAL_CAUSES}
        sources = [Source(tool) for tool in needed or self.tools]
        sources += [Source(tool, True) for tool in needed or self.tools if self.can_escalate]
        offers = []
        for source in (each for each in sources if each not in spent):
            plan = self.next_turn(source, attempts)
            again = Turn.REPEAT if plan.repairs is None else Turn.REPAIR
            call = Call(source, again if taken[Call(source, Turn.FIRST)] else Turn.FIRST)
            worth, made = self.profile.calls.get(call), taken[call]
            if worth and made < worth.times and worth.settles >= LEAST_WORTH:
                offers.append((worth.settles / worth.cost / (1 + made), plan))
            elif needed and not source.escalated:
                offers.append((-made, plan))
        return [max(offers, key=lambda offer: offer[0])[1]] if offers else []
