"""A profile: what each kind of evidence is worth, for one set of models and prompts.

docs/confidence.md describes the format. Applying a profile takes only a softmax.
"""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from mathvote.domain.documents import read_small_file, validate
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Basis
from mathvote.system.atomic import replacing
from mathvote.voting.evidence import Usual
from mathvote.voting.familiarity import Familiar, Traits
from mathvote.voting.features import Feature, Kind
from mathvote.voting.profile_keys import CallKey, FeatureKey
from mathvote.voting.sources import Source

FORMAT_VERSION = 2
BUILT_IN_FILE = Path(__file__).with_name("default_profile.json")
# In log-odds. Where doubt explains most mistakes, a fit leaves an attempt itself little weight.
_LEAST_CAUTION = 1.0
_SINCE_VERSION_2 = {"basis", "familiar", "usual_length", "second_opinion_below"}

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]


class _Record(pydantic.BaseModel, frozen=True, extra="forbid"):
    pass


class ModelName(_Record):
    """A model, wherever it is served. `extra_body` can change how it answers."""

    model: str
    extra_body: dict[str, Any] = {}

    def __str__(self) -> str:
        return self.model + (f" with {json.dumps(self.extra_body)}" if self.extra_body else "")


class Conditions(_Record):
    """All that shapes the attempts, and that must be the same for the weights to hold."""

    models: dict[str, ModelName]
    stronger: ModelName | None = None
    prompts: str
    shots: int
    temperature: float
    as_published: bool

    def difference(self, now: "Conditions") -> str | None:
        """How these, the fitted ones, fail to cover `now`. Fewer tools or models are covered."""
        for tool, model in now.models.items():
            if tool not in self.models:
                return f"without the tool {tool}"
            if model != self.models[tool]:
                return f"for the model {self.models[tool]}, not {model}"
        if now.stronger and now.stronger != self.stronger:
            return f"for escalation to {self.stronger or 'no model'}, not to {now.stronger}"
        if self.as_published != now.as_published:
            return f"{'with' if self.as_published else 'without'} --strategy paper"
        for name in ("shots", "temperature"):
            if getattr(self, name) != getattr(now, name):
                return f"with --{name} {getattr(self, name):g}, not {getattr(now, name):g}"
        return "for other prompts" if self.prompts != now.prompts else None


class Worth(_Record):
    """What one kind of further attempt is worth.

    Attributes:
        settles: How much it was seen to settle, on average, where the vote was unsure.
        cost: In calls to the usual model.
        times: How many of it the fit saw for a problem. No more are made.
    """

    settles: _Number
    cost: float = Field(gt=0, le=1e6)
    times: int = Field(ge=0)


class Profile(_Record):
    """The weights of a vote, and the worth of each further call.

    Attributes:
        basis: Whether the fit had the right answers, or estimated them.
        familiar: The kind of question that it was fitted on. Version 1 does not say.
        opening: The tools that always run.
        second_opinion_below: The stronger model checks an answer that is sure, but less so than
            this. No fit sets it.
    """

    version: Literal[1, 2] = 2
    fitted_on: str
    basis: Basis = "measured"
    familiar: Familiar | None = None
    conditions: Conditions
    weights: dict[FeatureKey, _Number]
    usual_doubt: dict[CallKey, _Number] = {}
    usual_length: dict[CallKey, _Number] = {}
    opening: tuple[str, ...]
    calls: dict[CallKey, Worth] = {}
    second_opinion_below: float = Field(default=0, ge=0, le=1)

    @property
    def digest(self) -> str:
        """Names the profile in a stored run, so it covers only the fields of its own version."""
        later = _SINCE_VERSION_2 if self.version == 1 else None
        return hashlib.sha256(self.model_dump_json(exclude=later).encode()).hexdigest()[:16]

    @property
    def usual(self) -> Usual:
        languages = self.familiar.languages if self.familiar else ()
        return Usual(self.usual_doubt, self.usual_length, next(iter(languages), None))

    def caution(self, question: Traits) -> float:
        """What an unfamiliar question adds to the score of "none of them is right"."""
        firsts = (self.weights.get(Feature(Kind.FIRST, Source(tool)), 0) for tool in self.opening)
        one_attempt = max(sum(firsts) / max(len(self.opening), 1), _LEAST_CAUTION)
        return one_attempt * self.familiar.distance(question) if self.familiar else 0.0


def read_profile(path: Path) -> Profile:
    try:
        document = json.loads(read_small_file(path, "profile"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the profile {path} is not valid JSON: {error}") from None
    version = document.get("version") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise BadInput(f"{path} is no profile. Make one with `mathvote calibrate`")
    if version > FORMAT_VERSION:
        raise BadInput(f"a newer mathvote wrote the profile {path}. Upgrade to use it")
    return validate(Profile, document, path)


def write_profile(profile: Profile, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(profile.model_dump(), indent=2) + "\n", "utf-8")
