"""How one question is to be solved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE, Options
from mathvote.domain.settings import Settings
from mathvote.models.backend import Request, trial
from mathvote.tools.conversation import prompt
from mathvote.tools.prompt_file import read_prompts
from mathvote.tools.prompts import BUILT_IN
from mathvote.tools.registry import Toolbox
from mathvote.voting.fitted import Fitted
from mathvote.voting.profile import Profile
from mathvote.voting.strategies import STRATEGIES, Adaptive, Planning, Strategy
from mathvote.voting.vote import NO_PRIORITY, Vote


@dataclass(frozen=True, kw_only=True)
class Method:
    """The options of a solve, and what the names among them stand for.

    Attributes:
        model: Replaces the settings' model for every tool.
        profile, escalate_to: The ones in force. `solver.profiles` chooses them.
        experiment: Replaces the strategy, to gather attempts for a profile or a baseline.
    """

    options: Options
    toolbox: Toolbox
    model: str | None = None
    profile: Profile | None = None
    escalate_to: str | None = None
    experiment: Strategy | None = None

    def __post_init__(self) -> None:
        options = self.options
        if not self.tools or len(set(self.tools)) < len(self.tools):
            raise BadInput("name at least one tool, and each only once, such as math,code,cot")
        for name in self.tools:
            self.toolbox.find(name)
        check_priority(options.priority, self.toolbox)
        if options.strategy not in STRATEGIES:
            choices = ", ".join(STRATEGIES)
            raise BadInput(f"there is no strategy {options.strategy[:40]!r}. Choose from {choices}")
        check_agreement(options.min_agreement, len(self.tools))
        if not self.as_published and options.max_calls < options.min_agreement:
            raise BadInput(f"it takes at least {options.min_agreement} model calls. Allow more")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """The method that the settings give, as yet without a profile."""
        own = tuple(tool for tool in settings.tools if not isinstance(tool, str))
        method = cls(
            options=settings.with_options({}),
            toolbox=Toolbox(read_prompts(settings.prompts) if settings.prompts else BUILT_IN, own),
            escalate_to=None if settings.escalate_to == NONE else settings.escalate_to,
        )
        if method.escalate_to and method.as_published:
            raise BadInput("the paper's method has no stronger model. Leave out --escalate-to")
        return method

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        """This method with some options changed. Raises BadInput if one is wrong."""
        options = self.options.with_options(changes)
        return replace(self, options=options, model=changes.get("model", self.model))

    @cached_property
    def tools(self) -> tuple[str, ...]:
        """The names of the tools that vote."""
        return tool_names(self.options)

    @property
    def as_published(self) -> bool:
        return STRATEGIES[self.options.strategy].as_published

    @property
    def vote(self) -> Vote:
        options = self.options
        return Vote(options.priority, options.min_agreement, options.min_confidence, self.profile)

    @property
    def wants_probabilities(self) -> bool:
        return bool(self.experiment or (self.profile and self.profile.usual_doubt))

    def example_call(self) -> Request:
        """A call with the options and the worked examples that real ones have."""
        options = self.options
        messages = tuple(prompt(self.toolbox.prompts, "cot", options.shots, "")[:-1])
        sampling = options.temperature, options.max_tokens, options.seed
        return trial(Request(messages, *sampling, fixed_messages=len(messages)))

    def planning(self) -> Planning:
        find = self.toolbox.find
        return Planning(
            tools=self.tools,
            in_reserve=frozenset(t for t in self.tools if getattr(find(t), "in_reserve", False)),
            temperature=self.options.temperature,
            max_calls=self.options.max_calls,
            min_agreement=self.options.min_agreement,
            can_escalate=self.escalate_to is not None,
        )

    def make_strategy(self) -> Strategy:
        kind = STRATEGIES[self.options.strategy]
        if self.profile and kind is Adaptive:
            target = max(self.options.target_confidence, self.options.min_confidence)
            return Fitted(**self.planning(), profile=self.profile, target=target)
        return self.experiment or kind(**self.planning())


def tool_names(options: Options) -> tuple[str, ...]:
    return tuple(tool if isinstance(tool, str) else tool.name for tool in options.tools)


def check_priority(priority: str, toolbox: Toolbox) -> None:
    if priority != NO_PRIORITY:
        try:
            toolbox.find(priority)
        except BadInput as error:
            raise BadInput(f"the priority is wrong: {error}, {NO_PRIORITY}") from None


def check_agreement(wanted: int, tools: int) -> None:
    if not 1 <= wanted <= tools:
        raise BadInput(f"the agreement to require must be from 1 to {tools} tools")
