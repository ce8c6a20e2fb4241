"""A question with its answers, and the reports on what came of some."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from askfacts.facts import Value

# For each answer, the ways to spell it. None says that the question should be declined.
type Answers = tuple[tuple[Value, ...], ...] | None


class Example(NamedTuple):
    question: str
    answers: Answers
    earlier: Sequence[Example] = ()  # the turns before it, if it is part of a conversation
    line: int | None = None  # in the file that was just given

    @property
    def key(self) -> tuple[str, ...]:
        """An example replaces an older one that has the same."""
        return (*(turn.question for turn in self.earlier), self.question)


@dataclass(frozen=True, slots=True)
class Tally:
    """Held-out questions at the default confidence. `right` includes those rightly declined."""

    right: int
    wrong: int
    declined: int


@dataclass(frozen=True, slots=True)
class Unexplained:
    """An example whose answers no plan gave. One from an earlier run has no `line`."""

    line: int | None
    question: str
    reason: str


@dataclass(frozen=True, slots=True)
class Learned:
    """If learning made the held-out questions worse, it is not `kept` and nothing has changed."""

    kept: bool
    examples: int  # with those kept from earlier runs
    wordings: int
    held_out: int
    before: Tally
    after: Tally
    unexplained: list[Unexplained]

    def to_dict(self) -> dict[str, Any]:
        """What `askfacts learn questions --json` prints."""
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Taught:
    wording: str  # with "…" for each name or number that another may replace
    reading: str | None  # None if such questions will be declined

    def to_dict(self) -> dict[str, Any]:
        """What `askfacts teach --json` prints."""
        return asdict(self)
