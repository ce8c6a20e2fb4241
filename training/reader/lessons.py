"""Questions as the network learns from them: features, options and the right choices."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from askfacts.reader.actions import Action
from askfacts.reader.features import Features, describe_options
from askfacts.reader.glossary import Floats
from askfacts.reader.grammar import Grammar
from training.reader.chains import Inexpressible

# Pair features lie between 0 and 1, and are most of the data: they are kept as bytes.
PAIR_SCALE = 255
_FEATURES = ("in_context", "alone", "tokens", "traits", "texts", "pairs")
_CHOICES = ("options", "hints", "right")


@dataclass(frozen=True, eq=False)
class Lesson:
    features: Features  # with only the items that some option uses
    options: np.ndarray  # (options, 3): the choice it belongs to, its op, its item
    hints: np.ndarray  # (options, OPTION_WIDTH)
    right: np.ndarray  # (choices,): rows of `options`


def lesson(grammar: Grammar, features: Features, actions: list[Action]) -> Lesson:
    rows, hints, right = [], [], []
    for i, action in enumerate(actions):
        options = grammar.replay(actions[:i])
        if not isinstance(options, dict) or action not in options:
            raise Inexpressible(f"{action.op.name} is not offered")
        right.append(len(rows) + list(options).index(action))
        rows += [(i, *option) for option in options]
        hints.append(describe_options(grammar.atlas, options, actions[:i]))
    table = np.array(rows, np.int32)
    used, table[:, 2] = np.unique(table[:, 2], return_inverse=True)
    small = Features(
        features.words,
        *(a.astype(np.float16) for a in (features.in_context, features.alone, features.tokens)),
        features.traits[used].astype(np.float16),
        features.texts[used].astype(np.int32),
        np.rint(features.pairs[used] * PAIR_SCALE).astype(np.uint8),
    )
    return Lesson(small, table, np.concatenate(hints).astype(np.float16), np.array(right))


def thinned(lesson: Lesson, kept: np.ndarray) -> Lesson:
    """The lesson with only these options, which include the right ones, and the items they use."""
    options, features = lesson.options[kept], lesson.features
    used, options[:, 2] = np.unique(options[:, 2], return_inverse=True)
    parts = {name: getattr(features, name)[used] for name in ("traits", "texts", "pairs")}
    right = np.searchsorted(kept, lesson.right)
    return Lesson(replace(features, **parts), options, lesson.hints[kept], right)


def save(path: Path, lessons: list[Lesson], vectors: Floats) -> None:
    arrays = {"vectors": vectors.astype(np.float16)}
    arrays["words"] = np.array(json.dumps([each.features.words for each in lessons]))
    for name in (*_FEATURES, *_CHOICES) if lessons else ():
        parts = [getattr(each if name in _CHOICES else each.features, name) for each in lessons]
        arrays[name] = np.concatenate([part.ravel() for part in parts])
        arrays[f"{name} shapes"] = np.array([part.shape for part in parts])
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, **arrays)
    partial.replace(path)


def load(path: Path, first_vector: int) -> tuple[list[Lesson], np.ndarray]:
    """The lessons, with their texts renumbered for a table in which these vectors come later."""
    with np.load(path) as arrays:
        words = json.loads(str(arrays["words"]))
        columns = []
        for name in (*_FEATURES, *_CHOICES) if words else ():
            shapes = arrays[f"{name} shapes"]
            parts = np.split(arrays[name], np.cumsum(shapes.prod(axis=1))[:-1])
            columns.append([part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)])
        lessons = []
        for row in zip(words, *columns, strict=True):
            features = Features(*row[: 1 + len(_FEATURES)])
            features = replace(features, texts=features.texts + first_vector)
            lessons.append(Lesson(features, *row[1 + len(_FEATURES) :]))
        return lessons, arrays["vectors"]
