"""Choose a relation or path among given candidates, and ablate the network that does so.

    python benchmarks/learning_candidates.py DATA simplequestions [--unseen] [--pairs N]
    python benchmarks/learning_candidates.py DATA webqsp --ablate

These sets give the topic and the supporting path, so only the network is measured: no name is
looked up, and the shipped reader takes no part.
"""

import argparse
import gzip
import json
import time
import zlib
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from askfacts.examples.frames import NAME
from askfacts.examples.inputs import Label
from askfacts.examples.model import Scorer
from askfacts.examples.ranking import ALONE, SIGNS
from askfacts.examples.shapes import END, step_symbol
from askfacts.facts import Step
from askfacts.learn.questions.calibration import calibrated
from askfacts.learn.questions.fitting import Recipe, Trainer, repeatably
from askfacts.learn.questions.lessons import Grounds, Lesson, generated, wording_of
from askfacts.text import Encoder, words_of

SORTS = ("thing:thing",)


class Case(NamedTuple):
    wording: tuple
    right: list
    candidates: list


class Setting(NamedTuple):
    recipe: Recipe = Recipe()
    encoder: bool = True
    label_words: bool = True
    generated: bool = True
    paraphrases: bool = True
    trained: bool = True


ABLATIONS = {
    "2015 model: bags only": Setting(Recipe(hops=False), encoder=False, label_words=False),
    "everything": Setting(),
    "no hops": Setting(Recipe(hops=False)),
    "no bags": Setting(Recipe(bags=False), paraphrases=False),
    "no corrupted negatives": Setting(Recipe(corrupted=False)),
    "no negatives from candidates": Setting(Recipe(rivals=False)),
    "no paraphrase task": Setting(paraphrases=False),
    "no generated questions": Setting(generated=False),
    "no words of labels": Setting(label_words=False),
    "no encoder": Setting(encoder=False),
    "no training": Setting(trained=False),
}


class Remembering:
    """The encoder, run once for each text."""

    def __init__(self):
        self.encoder, self.tokens, self.texts = Encoder(), {}, {}

    def encode(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self.texts]
        self.texts.update(zip(new, self.encoder.encode(new), strict=True))
        return np.array([self.texts[text] for text in texts])

    def encode_tokens(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self.tokens]
        halves = (vectors.astype(np.float16) for vectors in self.encoder.encode_tokens(new))
        self.tokens.update(zip(new, halves, strict=True))
        return [self.tokens[text].astype(np.float32) for text in texts]


class Blank:
    """In place of the encoder."""

    def encode(self, texts):
        return np.zeros((len(texts), 384), np.float32)

    def encode_tokens(self, texts):
        return [np.zeros((0, 384), np.float32) for _ in texts]


class Unspelt(Label):
    """A label that the encoder reads, but that shares no word with any question."""

    short = full = ""


def lines(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def records(path):
    return [json.loads(line) for line in lines(path)]


def symbols(path):
    return (*(step_symbol(Step(key)) for key in ([path] if isinstance(path, str) else path)), END)


def masked(text, mark):
    before, found, after = text.partition(mark)
    return (*wording_of(before), *[NAME] * bool(found), *wording_of(after.replace(mark, " ")))


def without_name(question, names):
    """The longest run of the question's words that is part of one of the names becomes the gap."""
    words, spelt = wording_of(question), [f" {' '.join(wording_of(name))} " for name in names]
    for size in range(len(words), 0, -1):
        for at in range(len(words) - size + 1):
            if any(f" {' '.join(words[at : at + size])} " in name for name in spelt):
                return (*words[:at], NAME, *words[at + size :])
    return words


def steps_in(folder):
    steps = defaultdict(lambda: defaultdict(list))
    for subject, relation, end in (line.split("\t") for line in lines(folder / "graph.tsv.gz")):
        steps[subject][relation].append(end)
    return steps


def simplequestions(data, split):
    folder = data / "simplequestions"
    rows = records(folder / f"{split}.jsonl.gz")
    if split != "train":
        return [
            Case(
                masked(row["masked"], "#head_entity#"),
                [symbols(row["path"])],
                list(map(symbols, row["candidates"])),
            )
            for row in rows
            if "candidates" in row
        ]
    names, steps = defaultdict(list), steps_in(folder)
    for thing, name in (line.split("\t") for line in lines(folder / "names.tsv.gz")):
        names[thing].append(name)
    return [
        Case(
            without_name(row["question"], names[row["topic"][0]]),
            [symbols(row["path"])],
            list(map(symbols, steps[row["topic"][0]])),
        )
        for row in rows
    ]


def webqsp(data, split):
    return [
        Case(
            masked(row["masked"], "<e>"),
            list(map(symbols, row["gold_candidates"])),
            list(map(symbols, row["candidates"])),
        )
        for row in records(data / "webqsp" / f"{split}.jsonl.gz")
        if "candidates" in row
    ]


def pathquestion(data, split):
    """The candidates are all the forward paths of up to three steps from the topic."""
    folder = data / "pathquestion" / "3hop"
    steps = steps_in(folder)

    def paths(thing, left):
        for relation, ends in steps[thing].items() if left else ():
            yield (relation,)
            yield from ((relation, *rest) for end in ends for rest in paths(end, left - 1))

    return [
        Case(
            masked(row["question"].replace(" 's", "'s"), row["topic"][0]),
            [symbols(row["path"])],
            list(map(symbols, dict.fromkeys(paths(row["topic"][0], 3)))),
        )
        for row in records(folder / f"{split}.jsonl.gz")
    ]


def lessons_from(cases):
    lessons = {}
    for wording, right, candidates in cases:
        if wording and right:
            meanings = dict.fromkeys(right[:6], 0.0)
            lesson = lessons.setdefault((wording, *right), Lesson(wording, SORTS, meanings, 0))
            lesson.examples += 1
            lesson.grounds.append(Grounds(rivals=[(c, ()) for c in candidates if c not in right]))
    return list(lessons.values())


def trained(train, dev, labels, later, paraphrases, encoder, setting):
    """The relations in `later` are added only after training."""
    encoder = encoder if setting.encoder else Blank()
    lessons, held = lessons_from(train), lessons_from(dev)
    made = generated(labels, lessons, Random(0)) if setting.generated else []
    if not setting.label_words:
        labels = {symbol: Unspelt(*label) for symbol, label in labels.items()}
    pairs = paraphrases if setting.paraphrases else []
    with repeatably(0):
        taught = [*lessons, *held, *made] if setting.trained else lessons[:1]
        trainer = Trainer(taught, pairs, labels, encoder, 0, setting.recipe)
        if setting.trained:
            trainer.fit([*lessons, *made], held)
        known = Scorer(trainer.model(), labels, encoder)
        weights = calibrated([options(known, case, setting) for case in dev[:250]], ALONE)
    scorer = Scorer(known.model, labels | later, encoder) if later else known
    return scorer, weights if setting.trained else ALONE


def options(scorer, case, setting):
    """The likeliest candidates' signs, and whether each is right. Few signs apply here."""
    asked, recipe = (case.wording, SORTS), setting.recipe
    signs = {each: {"always": 1} for each in case.candidates}
    if recipe.hops and setting.trained:
        logs = scorer.decode(*asked, lambda _: (), case.candidates)
        likeliest = sorted(signs, key=lambda each: -logs[each])[:6]
        signs = {
            e: {"always": 1, "log chance": logs[e], "chance": np.exp(logs[e])} for e in likeliest
        }
    for each, own in signs.items():
        if recipe.bags and setting.trained:
            own["likeness"] = scorer.likeness(*asked, each) * (1 if recipe.hops else 20)
        if setting.encoder or setting.label_words:
            own["plainness"] = scorer.plainness(*asked, each)
    # In order of name, so that a tie owes nothing to the order of the file.
    return [
        (np.array([signs[each].get(name, 0) for name in SIGNS]), each in case.right)
        for each in sorted(signs)
    ]


def is_unseen(symbol):
    return zlib.crc32(symbol.encode()) % 10 == 0


def main(arguments=None, encoder=None):
    sets = {each.__name__: each for each in (simplequestions, webqsp, pathquestion)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=sets)
    parser.add_argument("--split", default="test")
    parser.add_argument("--pairs", type=int, help="train on a seeded sample of this size")
    parser.add_argument("--limit", type=int, help="score a seeded sample of this size")
    parser.add_argument("--unseen", action="store_true", help="keep a tenth of the relations out")
    parser.add_argument("--ablate", nargs="*", choices=ABLATIONS, help="these rows, or all")
    args = parser.parse_args(arguments)

    train, dev, test = (sets[args.set](args.data, split) for split in ("train", "dev", args.split))
    paths = (path for case in (*train, *dev, *test) for path in (*case.right, *case.candidates))
    labels = {
        symbol: Label(words_of(symbol[1:].rpartition(".")[2]), words_of(symbol[1:]))
        for symbol in sorted({symbol for path in paths for symbol in path} - {END})
    }
    later = {
        symbol: labels.pop(symbol) for symbol in list(labels) if args.unseen and is_unseen(symbol)
    }
    if later:
        test = [case for case in test if case.right[0][0] in later]
        train, dev = (
            [
                case._replace(candidates=[c for c in case.candidates if later.keys().isdisjoint(c)])
                for case in cases
                if case.right[0][0] not in later
            ]
            for cases in (train, dev)
        )
    train, dev, test = (
        Random(0).sample(cases, min(most or len(cases), len(cases)))
        for cases, most in ((train, args.pairs), (dev, 600), (test, args.limit))
    )
    pairs = (line.split("\t") for line in lines(args.data / "wikianswers" / "paraphrases.tsv.gz"))
    paraphrases = [(wording_of(left), wording_of(right)) for left, right in pairs]

    encoder = encoder or Remembering()
    for name in ["everything"] if args.ablate is None else args.ablate or ABLATIONS:
        start, setting = time.process_time(), ABLATIONS[name]
        with threadpool_limits(1):
            scorer, weights = trained(train, dev, labels, later, paraphrases, encoder, setting)
            offered = (options(scorer, case, setting) for case in sorted(test))
            right = sum(max(each, key=lambda pair: pair[0] @ weights)[1] for each in offered)
        figures = {"model": name, "trained on": len(train), "n": len(test)}
        figures |= {"right": round(100 * right / len(test), 1)}
        print(json.dumps(figures | {"cpu s": round(time.process_time() - start)}), flush=True)


if __name__ == "__main__":
    main()
