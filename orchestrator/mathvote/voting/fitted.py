"""The adaptive strategy when there is a profile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mathvote.domain.results import Attempt, Solution
from mathvote.voting.profile import Profile
from mathvote.voting.sources import Call, Source, Turn, calls_of
from mathvote.voting.strategies import FINAL_CAUSES, Plan, Strategy, within_budget

# A call that settles less than this is not worth making.
LEAST_WORTH = 0.01
# A vote below this is unsure, and a caller with a lower target has chosen cost over certainty.
SURE = 0.9


@dataclass(frozen=True, kw_only=True)
class Fitted(Strategy):
    """The profile's opening, and then one call at a time until the target is reached."""

    profile: Profile
    target: float

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        if not attempts:
            plans = self._opening()
        elif self.is_hopeless(attempts):
            plans = []
        elif standing.agreement < self.min_agreement:
            lacking = self._sources(self._lacking_tools(standing))
            plans = self._best_call(attempts, lacking, is_needed=True)
        elif not self._is_sure(standing):
            plans = self._best_call(attempts, self._sources(self.tools))
        elif self._wants_second_opinion(attempts, standing):
            plans = self._best_call(attempts, [Source(tool, True) for tool in self.tools])
        else:
            plans = []
        return within_budget(plans, self.calls_left(attempts))

    def _is_sure(self, standing: Solution) -> bool:
        """One attempt alone is not taken on trust, unless there is only one tool."""
        backing = len(standing.candidates[0].tools) if standing.candidates else 0
        is_backed = backing >= min(len(self.tools), 2) or not self.target
        return is_backed and (standing.confidence or 0) >= self.target

    def _wants_second_opinion(self, attempts: Sequence[Attempt], standing: Solution) -> bool:
        """One model's attempts share its misreadings, so a profile may ask more of them."""
        is_below = (standing.confidence or 0) < self.profile.second_opinion_below
        return is_below and self.target >= SURE and self.has_stronger_left(attempts)

    def _opening(self) -> list[Plan]:
        tools = [
            tool for tool in self.profile.opening if tool in self.tools
        ] or self.opening_tools()
        return self.together(tools)

    def _lacking_tools(self, standing: Solution) -> list[str]:
        backing = standing.candidates[0].tools if standing.candidates else ()
        return [tool for tool in self.tools if tool not in backing]

    def _sources(self, tools: Sequence[str]) -> list[Source]:
        stronger = [Source(tool, True) for tool in tools if self.can_escalate]
        return [*map(Source, tools), *stronger]

    def _best_call(
        self, attempts: Sequence[Attempt], sources: Sequence[Source], *, is_needed: bool = False
    ) -> list[Plan]:
        """The call of these sources that should settle the most for its cost, if any is worth it.

        If one `is_needed` for agreement, the usual model is asked whatever that is worth.
        """
        taken = Counter(calls_of(attempts))
        spent = {Source.of(each) for each in attempts if each.cause in FINAL_CAUSES}
        offers = []
        for source in (each for each in sources if each not in spent):
            plan = self.next_turn(source, attempts)
            again = Turn.REPEAT if plan.repairs is None else Turn.REPAIR
            call = Call(source, again if taken[Call(source, Turn.FIRST)] else Turn.FIRST)
            worth, made = self.profile.calls.get(call), taken[call]
            if worth and made < worth.times and worth.settles >= LEAST_WORTH:
                offers.append((worth.settles / worth.cost / (1 + made), plan))
            elif is_needed and not source.escalated:
                offers.append((-made, plan))
        return [max(offers, key=lambda offer: offer[0])[1]] if offers else []
