"""What the network is trained on: a wording, the symbols it may mean, and facts that support it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from askfacts.examples.frames import NAME, Wording, words_in
from askfacts.examples.inputs import Label, Vocabulary, grams, symbol_entry, thing_entry, units
from askfacts.examples.model import Symbolic
from askfacts.examples.shapes import END, step_of
from askfacts.examples.words import templates
from askfacts.facts import Thing
from askfacts.text import split

MOST_ENTRIES = 50_000
MOST_GENERATED = 2500
_LEAST_GENERATED = 200


class Grounds(NamedTuple):
    """One example's supporting fact, and the question's other candidates with their objects."""

    subjects: Sequence[Thing] = ()
    objects: Sequence[Thing] = ()
    rivals: Sequence[tuple[Symbolic, Sequence[Thing]]] = ()


@dataclass(eq=False)
class Lesson:
    wording: Wording
    sorts: tuple[str, ...]
    # Every sequence that gave the answers, with a log-prior. Which is meant is left to training.
    meanings: Mapping[Symbolic, float]
    examples: int = 1
    grounds: list[Grounds] = field(default_factory=list)
    is_generated: bool = False


def wording_of(text: str) -> Wording:
    return words_in(split(text))


def uses_in(lessons: Iterable[Lesson]) -> dict[str, float]:
    """How much each symbol counts in training."""
    uses: dict[str, float] = {}
    for lesson in lessons:
        for symbol in (symbol for symbols in lesson.meanings for symbol in symbols):
            uses[symbol] = uses.get(symbol, 0) + lesson.examples**0.5 / len(lesson.meanings)
    return uses


def generated(
    labels: Mapping[str, Label], lessons: Sequence[Lesson], random: Random
) -> list[Lesson]:
    """Questions made from the facts' own labels, so that relations with no example are met too."""
    used = uses_in(lessons)
    made = []
    for symbol, label in labels.items():
        if (step := step_of(symbol)) and (words := wording_of(label.short)[:12]):
            is_chinese = any(token.kind == "han" for token in split(label.short))
            forms = templates("zh" if is_chinese else "en", step.inverse)
            for rank, form in enumerate(random.sample(forms, len(forms))):
                before, after = (
                    [NAME if word == "x" else word for word in wording_of(part)]
                    for part in form.split("{}")
                )
                wording = (*before, *words, *after)
                lesson = Lesson(wording, ("",), {(symbol, END): 0.0}, is_generated=True)
                made.append(((rank, step.inverse, symbol in used, random.random()), lesson))
    made.sort(key=lambda pair: pair[0])
    return [lesson for _, lesson in made[: min(_LEAST_GENERATED + len(lessons), MOST_GENERATED)]]


def vocabulary_of(
    lessons: Sequence[Lesson], paraphrases: Iterable[Wording], labels: Mapping[str, Label]
) -> Vocabulary:
    """A pair of words or a thing that is met once would only be learned by heart."""
    counts: Counter[str] = Counter()
    for lesson in lessons:
        counts.update(grams(lesson.wording, lesson.sorts))
        for grounds in lesson.grounds:
            counts.update(map(thing_entry, (*grounds.subjects, *grounds.objects)))
    for wording in paraphrases:
        counts.update({gram: 0.25 for gram in grams(wording, ()) if not gram.startswith("pair")})
    used = uses_in(lesson for lesson in lessons if not lesson.is_generated)
    entries = [symbol_entry(symbol) for symbol in used]
    entries += [unit for symbol in used if symbol in labels for unit in units(labels[symbol].full)]
    entries += [
        entry
        for entry, count in counts.most_common(MOST_ENTRIES)
        if count >= (2 if entry.startswith(("pair ", "thing ")) else 1)
    ]
    return Vocabulary(dict.fromkeys(entries))
