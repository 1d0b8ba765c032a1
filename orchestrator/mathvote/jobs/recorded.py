"""What a run's facts say about how its attempts were made."""

from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.jobs.store import Store
from mathvote.voting.profile import Conditions, ModelName
from mathvote.voting.strategies import Planning

_DEFAULT_BUDGET = 8


def conditions_of_run(store: Store) -> Conditions:
    settings = store.facts()["settings"]
    if "server" in settings:
        raise BadInput(f"a server made the run in {store.folder}, so its models are not known")
    return Conditions(
        models={
            tool: ModelName(model=model, extra_body=settings["extra_body"][tool])
            for tool, model in settings["model"].items()
        },
        stronger=store.facts().get("stronger"),
        prompts=settings["prompts"],
        shots=settings["shots"],
        temperature=settings["temperature"],
        as_published=settings["strategy"] == "paper",
    )


def planning_of_run(facts: dict[str, Any]) -> Planning:
    settings = facts["settings"]
    return {
        "tools": tuple(settings["tools"]),
        "in_reserve": frozenset(facts.get("in_reserve", ["math"])),
        "temperature": settings["temperature"],
        "max_calls": settings.get("max_calls", _DEFAULT_BUDGET),
        "min_agreement": settings.get("min_agreement", 1),
        "can_escalate": bool(facts.get("stronger")),
    }
