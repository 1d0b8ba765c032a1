"""Which profile is in force: one that the settings name, or else the built-in one if it fits."""

import functools
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE, Options
from mathvote.domain.settings import NamedModel, Settings
from mathvote.models.catalog import THINKING, ModelChoice, choose
from mathvote.solver.method import Method
from mathvote.tools.prompts import BUILT_IN
from mathvote.voting.profile import BUILT_IN_FILE, Conditions, ModelName, Profile, read_profile

# The digest of that release's built-in prompts, as its profiles store it.
_PROMPTS_OF_0_2 = "0d864a154399aafa"

log = logging.getLogger(__name__)


@functools.cache
def built_in() -> Profile:
    return read_profile(BUILT_IN_FILE)


def model_for(settings: Settings, method: Method, tool: str) -> ModelChoice:
    return choose(settings, method.model or settings.tool_models.get(tool))


def conditions_of(settings: Settings, method: Method) -> Conditions:
    def named(choice: ModelChoice) -> ModelName:
        return ModelName(model=choice.model, extra_body=choice.extra_body)

    return Conditions(
        models={tool: named(model_for(settings, method, tool)) for tool in method.tools},
        stronger=named(choose(settings, method.escalate_to)) if method.escalate_to else None,
        prompts=method.toolbox.prompts.digest,
        shots=method.options.shots,
        temperature=method.options.temperature,
        as_published=method.as_published,
    )


def _difference(profile: Profile, now: Conditions, name: str) -> str | None:
    """How the profile fails to fit. That an upgrade reworded our prompts gets only a warning."""
    fitted = profile.conditions
    if (fitted.prompts, now.prompts) != (_PROMPTS_OF_0_2, BUILT_IN.digest):
        return fitted.difference(now)
    difference = fitted.difference(now.model_copy(update={"prompts": fitted.prompts}))
    if not difference:
        _advise_a_new_fit(name)
    return difference


@functools.cache
def _advise_a_new_fit(name: str) -> None:
    log.warning(
        "the profile %s was fitted with an earlier release's prompts, so its confidence is "
        "approximate. Fit it again with `mathvote calibrate`",
        name,
    )


class Profiles:
    """The profiles that the settings name. Each is read once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read = functools.cache(read_profile)

    def apply(self, method: Method, asked: Mapping[str, Any] | None = None) -> Method:
        """Returns the method with its profile, if it has one.

        Args:
            asked: The options that a server's caller changed. The operator's profile then steps
                aside where it does not fit. Without `asked`, such a profile is an error.
        """
        settings, options = self._settings, asked or {}
        name = options.get("profile") or self._name_for(method.model)
        stronger = options.get("escalate_to") or settings.escalate_to
        method = replace(method, profile=None, escalate_to=None if stronger == NONE else stronger)
        if name == NONE or method.options.priority != settings.priority:
            chosen = method
        elif name is None:
            chosen = self._with_built_in(method, may_think=stronger is None)
        else:
            profile = self._read(Path(name))
            difference = _difference(profile, conditions_of(settings, method), name)
            if difference and asked is None:
                raise BadInput(
                    f"the profile {name} was fitted {difference}. "
                    "Change the settings, or fit another with `mathvote calibrate`"
                )
            chosen = method if difference else replace(method, profile=profile)
        if chosen.options.min_confidence and not chosen.profile:
            raise BadInput(
                "a minimum confidence needs a profile, and none fits these settings. "
                "Fit one with `mathvote calibrate`, and name it with --profile"
            )
        return chosen

    def check_own(self, method: Method) -> None:
        """Raises BadInput if the method's model has a profile that does not fit it."""
        if self._name_for(method.model):
            self.apply(method)

    def _name_for(self, model: str | None) -> str | None:
        """An entry of `models` has its own. `profile` is the default model's, or turns all off."""
        settings = self._settings
        own = settings.models.get(model or settings.model or "", NamedModel()).profile
        is_default = model in (None, settings.model)
        return (
            settings.profile
            if settings.profile == NONE
            else (is_default and settings.profile) or own
        )

    def _with_built_in(self, method: Method, *, may_think: bool) -> Method:
        """The method with the built-in profile, unless it has other models, tools or priority."""
        settings, fitted = self._settings, built_in().conditions
        try:
            is_embedded = all(model_for(settings, method, tool).embedded for tool in method.tools)
        except BadInput:  # Whoever uses the model reports it.
            return method
        if (
            not is_embedded
            or settings.priority != Options().priority
            or set(method.tools) != set(fitted.models)
            or method.toolbox.own
        ):
            return method
        escalate_to = THINKING if may_think and fitted.stronger else method.escalate_to
        chosen = replace(method, profile=built_in(), escalate_to=escalate_to)
        return method if fitted.difference(conditions_of(settings, chosen)) else chosen
