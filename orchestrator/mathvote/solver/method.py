"""How one question is to be solved."""

from dataclasses import dataclass
from typing import Self

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import Settings
from mathvote.models.backend import Request, trial
from mathvote.tools.conversation import example_prompt
from mathvote.tools.prompts import EXAMPLES
from mathvote.tools.registry import find_tool
from mathvote.voting.strategies import STRATEGIES, Strategy
from mathvote.voting.vote import NO_PRIORITY, Vote


@dataclass(frozen=True, kw_only=True)
class Method:
    """The choices that shape a solution. `model` replaces the settings' model for every tool."""

    tools: tuple[str, ...]
    priority: str
    shots: int
    strategy: str
    max_calls: int
    min_agreement: int
    temperature: float
    seed: int | None
    max_tokens: int | None
    model: str | None = None

    def __post_init__(self) -> None:
        if not self.tools or len(set(self.tools)) < len(self.tools):
            raise BadInput("name at least one tool, and each only once, such as math,code,cot")
        for name in self.tools:
            find_tool(name)
        check_priority(self.priority)
        if self.strategy not in STRATEGIES:
            choices = ", ".join(STRATEGIES)
            raise BadInput(f"there is no strategy {self.strategy[:40]!r}. Choose from {choices}")
        if not 0 <= self.shots <= len(EXAMPLES):
            raise BadInput(f"shots must be from 0 to {len(EXAMPLES)}")
        if not 1 <= self.min_agreement <= len(self.tools):
            raise BadInput(f"the agreement to require must be from 1 to {len(self.tools)} tools")
        if not self.as_published and self.max_calls < self.min_agreement:
            raise BadInput(f"it takes at least {self.min_agreement} model calls. Allow more")
        if not 0 <= self.temperature <= 2:
            raise BadInput("the temperature must be from 0 to 2")

    @property
    def as_published(self) -> bool:
        return STRATEGIES[self.strategy].as_published

    @property
    def vote(self) -> Vote:
        return Vote(self.priority, self.min_agreement)

    def example_call(self) -> Request:
        """A call with the options and the worked examples that real ones have."""
        messages = tuple(example_prompt(self.shots))
        return trial(
            Request(
                messages, self.temperature, self.max_tokens, self.seed, fixed_messages=len(messages)
            )
        )

    def make_strategy(self) -> Strategy:
        in_reserve = (tool for tool in self.tools if getattr(find_tool(tool), "in_reserve", False))
        return STRATEGIES[self.strategy](
            tools=self.tools,
            in_reserve=frozenset(in_reserve),
            temperature=self.temperature,
            max_calls=self.max_calls,
            min_agreement=self.min_agreement,
        )

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            tools=settings.tools,
            priority=settings.priority,
            shots=settings.shots,
            strategy=settings.strategy,
            max_calls=settings.max_calls,
            min_agreement=settings.min_agreement,
            temperature=settings.temperature,
            seed=settings.seed,
            max_tokens=settings.max_tokens,
        )


def check_priority(priority: str) -> None:
    if priority != NO_PRIORITY:
        try:
            find_tool(priority)
        except BadInput as error:
            raise BadInput(f"the priority is wrong: {error}, {NO_PRIORITY}") from None
