"""Examples, corrections and the learned model as bytes in the memory: JSON and safetensors."""

import hashlib
import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from askfacts.examples.example import Answers, Example
from askfacts.examples.frames import GAPS
from askfacts.examples.inputs import Encodes, Label, Vocabulary
from askfacts.examples.model import Model
from askfacts.examples.network import sizes
from askfacts.examples.phrasebook import Entry
from askfacts.examples.ranking import SIGNS
from askfacts.examples.shapes import Shape, Slot, shape_from_json, symbols_of
from askfacts.examples.succession import Tables, Witnesses
from askfacts.facts import ModelError, StoreError, ValueType
from askfacts.plans.trees import parts_of_type, to_json
from askfacts.store import FactReader, Store
from askfacts.text.model_files import DIMENSIONS

MODEL, EXAMPLES, CORRECTIONS = "questions", "questions/examples", "questions/corrections"
SPELLING = "questions/spelling"
TOPICS = (MODEL, EXAMPLES, CORRECTIONS, SPELLING)
VERSION = 1

_PROBE = "Which of them has the most? 哪一个最多？"  # its vector tells one encoder from another
_LARGEST = 1 << 30  # bytes of JSON
_RELEARN = "run `askfacts learn questions` to learn it again from the kept examples"
_RESET = "run `askfacts learn --reset questions`"
_log = logging.getLogger(__name__)


class Correction(NamedTuple):
    example: Example
    entry: Entry
    number: int  # later ones have higher
    tables: Tables  # that the memory then had
    witnesses: Witnesses | None
    relations: Sequence[str]  # that it then had, if the question is to be declined


def save_model(store: Store, model: Model, examples: Sequence[Example], encoder: Encodes) -> None:
    shapes = {shape: at for at, shape in enumerate(dict.fromkeys(e.shape for e in model.entries))}
    settings = {
        "vocabulary": model.vocabulary.entries,
        "uses": model.uses,
        "labels": list(model.label_vectors),
        "shapes": list(map(to_json, shapes)),
        "entries": [entry._replace(shape=shapes[entry.shape]) for entry in model.entries],  # type: ignore[arg-type]
        "longest": model.longest,
        "checked": model.checked,
        "reader": model.reader,
        "witnesses": model.witnesses,
    }
    arrays = {
        **model.weights,
        "labels": np.array(list(model.label_vectors.values())),
        "alone": model.alone,
        "jointly": model.jointly,
        "probe": encoder.encode([_PROBE])[0],
    }
    packed = safetensors.numpy.save({name: a.astype(np.float16) for name, a in arrays.items()})
    settings["digest"] = hashlib.sha256(packed).hexdigest()
    values = {"settings": _packed(settings), "arrays": packed}
    kept = _packed([_example_to_json(example) for example in examples])
    with store.transaction():
        store.put(MODEL, values)
        store.put(EXAMPLES, {"all": kept})


def load_model(store: FactReader, encoder: Encodes) -> Model | None:
    if not (values := store.kept(MODEL)):
        return None
    with _reading("what was learned from questions", _RELEARN):
        settings = _unpacked(values["settings"])
        _require(hashlib.sha256(values["arrays"]).hexdigest() == settings["digest"])
        loaded = safetensors.numpy.load(values["arrays"])
        arrays = {name: array.astype(np.float32) for name, array in loaded.items()}
        vocabulary = Vocabulary(map(str, settings["vocabulary"]))
        labels = [Label(*map(str, label)) for label in settings["labels"]]
        weights = sizes(len(vocabulary))
        others = {"labels": (len(labels), DIMENSIONS), "probe": (DIMENSIONS,)}
        wanted = weights | others | dict.fromkeys(("alone", "jointly"), (len(SIGNS),))
        _require({name: array.shape for name, array in arrays.items()} == wanted)
        _require(all(np.isfinite(array).all() for array in arrays.values()))
        shapes = list(map(_shape, settings["shapes"]))
        model = Model(
            vocabulary,
            {name: arrays[name] for name in weights},
            {symbol: abs(float(n)) for symbol, n in settings["uses"].items() if symbol},
            dict(zip(labels, arrays["labels"], strict=True)),
            [_entry(w, s, shapes[at], r, n) for w, s, at, r, n in settings["entries"]],
            min(int(settings["longest"]), 8),
            arrays["alone"],
            arrays["jointly"],
            int(settings["checked"]),
            str(settings.get("reader", "")),
            _witnesses(settings.get("witnesses")),
        )
    if arrays["probe"] @ encoder.encode([_PROBE])[0] < 0.95:
        raise ModelError(f"this memory learned with another encoder; use that one, or {_RELEARN}")
    return model


def usable_model(store: FactReader, encoder: Encodes, reader: str) -> Model | None:
    """Questions can do without the model, so a fault in it is a warning and stops none."""
    try:
        model = load_model(store, encoder)
    except (ModelError, StoreError) as error:
        _log.warning("%s. Until then, questions are read without what was learned", error)
        return None
    if model and model.reader != reader:
        _log.warning("confidences were fitted to another release's reader; %s", _RELEARN)
    return model


def load_examples(store: FactReader) -> list[Example]:
    with _reading("the kept examples", _RESET):
        lists = map(_unpacked, store.kept(EXAMPLES).values())
        return [_example(*stored) for each in lists for stored in each]


def save_spelling(store: Store, types: frozenset[ValueType]) -> None:
    """The types of value to give as their files write them."""
    store.put(SPELLING, {"types": _packed(sorted(type_.value for type_ in types))})


def load_spelling(store: FactReader) -> frozenset[ValueType]:
    try:
        with _reading("how the examples write their answers", _RELEARN):
            lists = map(_unpacked, store.kept(SPELLING).values())
            return frozenset(ValueType(name) for names in lists for name in names)
    except StoreError as error:
        _log.warning("%s. Until then, values are plain", error)
        return frozenset()


def save_correction(store: Store, correction: Correction) -> None:
    example, entry, number, tables, witnesses, relations = correction
    stored = [_example_to_json(example), entry.wording, entry.sorts, to_json(entry.shape)]
    stored += [number, tables, witnesses, relations]
    key = hashlib.sha256(json.dumps(example.question).encode()).hexdigest()
    store.put(CORRECTIONS, {key: _packed(stored)})


def load_corrections(store: FactReader) -> list[Correction]:
    """The latest first. One that cannot be read is left out with a warning, and stays stored."""
    found = []
    for packed in store.kept(CORRECTIONS).values():
        try:
            found.append(_correction(packed))
        except StoreError as error:
            _log.warning("%s. Until then, it is not applied", error)
    return sorted(found, key=lambda correction: -correction.number)


def _correction(packed: bytes) -> Correction:
    with _reading("a correction", f"teach that question again, or {_RESET}"):
        example, wording, sorts, shape, number, tables, *later = _unpacked(packed)
        witnesses, relations = (*later, None, None)[:2]  # earlier releases stored fewer
        return Correction(
            _example(*example),
            _entry(wording, sorts, _shape(shape), 1, 1),
            int(number),
            {key: list(map(str, each)) for key, each in tables.items()},
            _witnesses(witnesses),
            list(map(str, relations or ())),
        )


def _witnesses(stored: Any) -> Witnesses | None:
    return None if stored is None else {key: list(map(int, each)) for key, each in stored.items()}


@contextmanager
def _reading(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except (
        AttributeError,
        LookupError,
        OverflowError,
        RecursionError,
        SafetensorError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        raise StoreError(
            f"{what} cannot be read: it is damaged, or from a newer release; {remedy}"
        ) from error


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("not what this release writes")


def _packed(value: object) -> bytes:
    return zlib.compress(json.dumps([VERSION, value]).encode())


def _unpacked(packed: bytes) -> Any:
    unpacker = zlib.decompressobj()
    version, value = json.loads(unpacker.decompress(packed, _LARGEST))
    _require(unpacker.eof and version == VERSION)
    return value


def _example_to_json(example: Example) -> list[Any]:
    return [example.question, example.answers, [[t.question, t.answers] for t in example.earlier]]


def _example(question: str, answers: Any, earlier: Sequence[Any] = ()) -> Example:
    spelt: Answers = None if answers is None else tuple(map(tuple, answers))
    _require(isinstance(question, str))
    _require(all(isinstance(each, str | int | float) for item in spelt or () for each in item))
    return Example(question, spelt, [_example(*turn) for turn in earlier])


def _shape(stored: Any) -> tuple[Shape, int]:
    """With the number of fillers that it needs."""
    shape = shape_from_json(stored)
    symbols_of(shape)
    return shape, max((range(99)[s.number] + 1 for s in parts_of_type(shape, Slot)), default=0)


def _entry(wording: Any, sorts: Any, shape: tuple[Shape, int], right: int, seen: int) -> Entry:
    _require(all(isinstance(word, str) for word in (*wording, *sorts)) and 0 < right <= seen)
    _require(shape[1] <= len(sorts) == sum(word in GAPS for word in wording))
    return Entry(tuple(wording), tuple(sorts), shape[0], right, seen)
