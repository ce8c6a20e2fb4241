"""What checking, auditing and learning give back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from askfacts.answer import Citation, jsonable

Verdict = Literal["stated", "contradicted", "likely", "unlikely", "unknown"]
NO_IDEA = 0.5  # the probability of a claim that cannot be judged


class Result:
    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(jsonable(self))


@dataclass(frozen=True)
class Check(Result):
    """Only `stated` and `contradicted` come from the facts themselves; the others are guesses."""

    verdict: Verdict
    probability: float
    reason: str | None = None
    evidence: list[Citation] = field(default_factory=list)


@dataclass(frozen=True)
class Suspect:
    fact: Citation
    probability: float  # that it is true, were the memory not to state it
    reason: str
    evidence: list[Citation]


@dataclass(frozen=True)
class Audit(Result):
    suspects: list[Suspect]  # the least likely first
    judged: int
    unlearned: list[str]  # relations that came after `learn facts`, and so were passed over


@dataclass(frozen=True)
class Score:
    """On claims that the model judging them had not trained on."""

    claims: int
    accuracy: float
    calibration_error: float


@dataclass(frozen=True)
class LearnedFacts(Result):
    facts: int
    relations: int
    held_out: Score  # hidden facts against made-up errors, the two weighing the same
    dev: Score | None
    dev_unused: int  # labelled claims that the facts settle, or that could not be read
