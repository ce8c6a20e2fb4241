"""Rebuild the shipped dialog weights: `python -m training.dialog DATA WORK`.

DATA holds the public data sets; WORK is a folder for caches and the new weights.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import click

from askfacts.dialog import Listener
from askfacts.dialog.model import SHIPPED, load_model, numbered
from askfacts.dialog.network import Predictor
from askfacts.reader import Reader
from askfacts.store import SqliteStore
from training import corpora
from training.dialog import lessons, scripts
from training.dialog.ablations import ABLATIONS
from training.dialog.fit import accuracy, common_words, fit_picker, fit_predictor
from training.dialog.lessons import Lesson, study
from training.dialog.scripts import Script
from training.reader.vectors import KeptEncoder
from training.reader.weights import save_weights

# The first fit only has to say which intents are worth reading, to label real conversations.
STAGES = ("compose", "draft", "label", "try", "fit", "ship")
COMPOSED, TRIED = 24, 14  # conversations on each collection
SPIDER, SQA, CONVQUESTIONS = 560, 280, 500  # conversations in all
# One in so many collections is kept from the predictor, for the picker.
UNSEEN, CALIBRATING = 7, 4  # composed, real


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option(
    "--stage", "stages", type=click.Choice([*STAGES, "ablate"]), multiple=True, default=STAGES
)
@click.option("--epochs", default=8, show_default=True)
def main(data: Path, work: Path, stages: tuple[str, ...], epochs: int) -> None:
    weights = work / "weights"
    weights.mkdir(parents=True, exist_ok=True)
    encoder = KeptEncoder(work / "vectors.db")

    def studied(store: SqliteStore, own: Iterable[Script], model=None) -> list[Lesson]:
        listener, random = Listener(store, Reader(store, encoder), model), Random(0)
        return [each for script in own for each in study(script, listener, random, bool(model))]

    def composed(unseen: bool, count: int, model=None) -> Iterator[list[Lesson]]:
        for at, (origin, name) in enumerate(scripts.with_phrasebooks(data)):
            if (at % UNSEEN == 0) is unseen:
                store = corpora.load(origin, name, data, work / "corpora").store
                likeness = Listener(store, Reader(store, encoder)).hear("who")[1]
                yield studied(store, scripts.composed(name, store, count, likeness), model)

    if "compose" in stages:
        real = studied(*scripts.convquestions(data, CONVQUESTIONS))
        lessons.save(work / "composed.jsonl", [*composed(False, COMPOSED), real])
    if "draft" in stages:
        _fit(lessons.load(work / "composed.jsonl"), [], weights, epochs // 2)
    if "label" in stages:
        real = (*scripts.spider_conversations(data, SPIDER), *scripts.sqa_conversations(data, SQA))
        lessons.save(work / "real.jsonl", (studied(*pair, load_model(weights)) for pair in real))
    if "try" in stages:
        lessons.save(work / "tried.jsonl", composed(True, TRIED, load_model(weights)))
    if "fit" in stages or "ablate" in stages:
        real = lessons.load(work / "real.jsonl")
        taught = lessons.load(work / "composed.jsonl")
        taught += [own * 2 for at, own in enumerate(real) if at % CALIBRATING]
        unseen = [_joined(lessons.load(work / "tried.jsonl")), _joined(real[::CALIBRATING])]
        if "fit" in stages:
            _fit(taught, unseen, weights, epochs)
        for name, variant in ABLATIONS.items() if "ablate" in stages else ():
            _fit(taught, unseen, work / name, epochs, *variant)
    if "ship" in stages:
        shutil.copytree(weights, SHIPPED, dirs_exist_ok=True)


def _joined(collections: Iterable[list[Lesson]]) -> list[Lesson]:
    return [lesson for own in collections for lesson in own]


def _fit(
    taught: list[list[Lesson]],
    unseen: list[list[Lesson]],
    folder: Path,
    epochs: int,
    kind: type[Predictor] = Predictor,
    focal_loss: float = 1.0,
) -> None:
    folder.mkdir(exist_ok=True)
    words, every = common_words(taught), _joined(taught)
    (folder / "vocabulary.json").write_text(json.dumps(words, ensure_ascii=False), "utf-8")
    save_weights(
        folder / "predictor.npz", fit_predictor(every, numbered(words), epochs, kind, focal_loss)
    )
    save_weights(folder / "picker.npz", fit_picker([], None))
    model = load_model.__wrapped__(folder, kind)
    save_weights(folder / "picker.npz", fit_picker(_joined(unseen), model))
    load_model.cache_clear()
    scores = [f"{accuracy(own, model):.1%} of {len(own)}" for own in unseen]
    print(
        f"{folder.name}: {len(every)} turns, {len(words)} words; right intent on unseen schemas:",
        *scores,
    )


if __name__ == "__main__":
    main()
