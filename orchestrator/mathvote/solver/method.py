"""How one question is to be solved."""

from dataclasses import dataclass
from typing import Any, Self

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import NONE, Settings
from mathvote.models.backend import Request, trial
from mathvote.tools.conversation import prompt
from mathvote.tools.prompt_file import read_prompts
from mathvote.tools.prompts import BUILT_IN, EXAMPLES
from mathvote.tools.registry import Toolbox
from mathvote.voting.fitted import Fitted
from mathvote.voting.profile import Profile
from mathvote.voting.strategies import STRATEGIES, Adaptive, Strategy
from mathvote.voting.vote import NO_PRIORITY, Vote


@dataclass(frozen=True, kw_only=True)
class Method:
    """The choices that shape a solution.

    Attributes:
        model: Replaces the settings' model for every tool.
        profile: The one in force. `solver.profiles` chooses it.
        experiment: Replaces the strategy, to gather attempts for a profile or a baseline.
    """

    tools: tuple[str, ...]
    toolbox: Toolbox
    priority: str
    shots: int
    strategy: str
    max_calls: int
    min_agreement: int
    target_confidence: float
    min_confidence: float
    escalate_to: str | None
    explain: bool
    temperature: float
    seed: int | None
    max_tokens: int | None
    model: str | None = None
    profile: Profile | None = None
    experiment: Strategy | None = None

    def __post_init__(self) -> None:
        if not self.tools or len(set(self.tools)) < len(self.tools):
            raise BadInput("name at least one tool, and each only once, such as math,code,cot")
        for name in self.tools:
            self.toolbox.find(name)
        check_priority(self.priority, self.toolbox)
        if self.strategy not in STRATEGIES:
            choices = ", ".join(STRATEGIES)
            raise BadInput(f"there is no strategy {self.strategy[:40]!r}. Choose from {choices}")
        if not 0 <= self.shots <= len(EXAMPLES):
            raise BadInput(f"shots must be from 0 to {len(EXAMPLES)}")
        check_agreement(self.min_agreement, len(self.tools))
        if not self.as_published and self.max_calls < self.min_agreement:
            raise BadInput(f"it takes at least {self.min_agreement} model calls. Allow more")
        if not 0 <= self.temperature <= 2:
            raise BadInput("the temperature must be from 0 to 2")
        if not (0 <= self.target_confidence <= 1 and 0 <= self.min_confidence <= 1):
            raise BadInput("a confidence must be from 0 to 1")

    @property
    def as_published(self) -> bool:
        return STRATEGIES[self.strategy].as_published

    @property
    def vote(self) -> Vote:
        return Vote(self.priority, self.min_agreement, self.min_confidence, self.profile)

    @property
    def wants_probabilities(self) -> bool:
        return bool(self.experiment or (self.profile and self.profile.usual_doubt))

    def example_call(self) -> Request:
        """A call with the options and the worked examples that real ones have."""
        messages = tuple(prompt(self.toolbox.prompts, "cot", self.shots, "")[:-1])
        return trial(
            Request(
                messages, self.temperature, self.max_tokens, self.seed, fixed_messages=len(messages)
            )
        )

    def planning(self) -> dict[str, Any]:
        """The arguments that every strategy takes."""
        find = self.toolbox.find
        return {
            "tools": self.tools,
            "in_reserve": frozenset(t for t in self.tools if getattr(find(t), "in_reserve", False)),
            "temperature": self.temperature,
            "max_calls": self.max_calls,
            "min_agreement": self.min_agreement,
            "can_escalate": self.escalate_to is not None,
        }

    def make_strategy(self) -> Strategy:
        kind = STRATEGIES[self.strategy]
        if self.profile and kind is Adaptive:
            target = max(self.target_confidence, self.min_confidence)
            return Fitted(**self.planning(), profile=self.profile, target=target)
        return self.experiment or kind(**self.planning())

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """The method that the settings give, as yet without a profile."""
        own = tuple(tool for tool in settings.tools if not isinstance(tool, str))
        method = cls(
            tools=tool_names(settings),
            toolbox=Toolbox(read_prompts(settings.prompts) if settings.prompts else BUILT_IN, own),
            priority=settings.priority,
            shots=settings.shots,
            strategy=settings.strategy,
            max_calls=settings.max_calls,
            min_agreement=settings.min_agreement,
            target_confidence=settings.target_confidence,
            min_confidence=settings.min_confidence,
            escalate_to=None if settings.escalate_to == NONE else settings.escalate_to,
            explain=settings.explain,
            temperature=settings.temperature,
            seed=settings.seed,
            max_tokens=settings.max_tokens,
        )
        if method.escalate_to and method.as_published:
            raise BadInput("the paper's method has no stronger model. Leave out --escalate-to")
        return method


def tool_names(settings: Settings) -> tuple[str, ...]:
    return tuple(tool if isinstance(tool, str) else tool.name for tool in settings.tools)


def check_priority(priority: str, toolbox: Toolbox) -> None:
    if priority != NO_PRIORITY:
        try:
            toolbox.find(priority)
        except BadInput as error:
            raise BadInput(f"the priority is wrong: {error}, {NO_PRIORITY}") from None


def check_agreement(wanted: int, tools: int) -> None:
    if not 1 <= wanted <= tools:
        raise BadInput(f"the agreement to require must be from 1 to {tools} tools")
