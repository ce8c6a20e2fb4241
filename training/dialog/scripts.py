"""Conversations with what each turn should come to, from every source that may be trained on."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from askfacts import formats
from askfacts.dialog.intents import Move
from askfacts.dialog.likeness import Likeness
from askfacts.facts import AskFactsError, ValueType
from askfacts.formats.content import Graph, Triple
from askfacts.index import find_mentions
from askfacts.plans import Executor, Follow, Plan, Result, Things, plain
from askfacts.reader.judge import answer_key
from askfacts.store import SqliteStore
from askfacts.text import split
from training import corpora
from training.catalogue import Catalogue, PlanError
from training.corpora import spider
from training.corpora.collection import ingested, records
from training.corpora.gold import agrees
from training.dialog.composer import Composer
from training.generated import CHINESE, LONGEST, phrasebook
from training.generated.voice import Unsayable
from training.reader.splits import split_of


@dataclass(frozen=True)
class Line:
    """One turn. Only composed ones know their move and focus; the rest are labelled by answers."""

    question: str
    is_right: Callable[[Result], bool] | None  # None if it should be declined
    plan: Plan | None = None
    move: Move | None = None
    about: Plan | str | None = None


Script = Sequence[Line]


def composed(name: str, store: SqliteStore, count: int, likeness: Likeness) -> Iterator[Script]:
    sorts, random = phrasebook.load(name, store)[0], Random(name)
    for _ in range(count):
        voice = Composer(store, sorts, random, chinese=random.random() < CHINESE)
        voice.begin(likeness)
        script, length = [], random.randint(3, 7)
        for _ in range(5 * length):
            with suppress(Unsayable, AskFactsError):
                said = voice.next_turn()
                key = said.plan and answer_key(voice.executor.run(said.plan), store)
                is_right = (
                    (lambda result, key=key: answer_key(result, store) == key) if key else None
                )
                script.append(
                    Line(_typed(said.text, voice), is_right, said.plan, said.move, said.about)
                )
            if len(script) == length or (script and len(script[-1].question) > LONGEST):
                break
        yield script


def with_phrasebooks(data: Path) -> list[tuple[str, str]]:
    every = [
        (origin, name) for origin in ("written", "spider") for name in corpora.names(origin, data)
    ]
    return [
        (o, name) for o, name in every if phrasebook.exists(name) and split_of(name) != "held out"
    ]


def spider_conversations(data: Path, count: int) -> Iterator[tuple[SqliteStore, list[Script]]]:
    """SParC and CoSQL, less the databases that the reader is scored on."""
    every = [
        r for name in ("sparc", "cosql") for r in records(data / "spider" / f"{name}.jsonl.gz")
    ]
    usable = [r for r in every if split_of(r["database"]) != "held out" and len(r["turns"]) > 1]
    small = [r for r in usable if spider.database(r["database"], data).stat().st_size < 200_000]
    for name, own in _grouped(small, "database", count, 14):
        path = spider.database(name, data)
        catalogue = Catalogue(store := ingested({str(path): formats.read(path)}))
        scripts = []
        for record in own:
            script = []
            for turn in record["turns"]:
                gold, plan = spider.answer(turn, path), None
                with suppress(PlanError):
                    plan = spider.verified(turn["sql"], gold, catalogue, "tie" in turn)[0]
                # With no plan for a turn, nothing could be known of what follows it.
                if plan is None or " | " in turn["question"] or not gold:
                    break
                script.append(Line(turn["question"], _agreeing(store, gold, "tie" in turn), plan))
            scripts.append(script)
        yield store, scripts


def sqa_conversations(data: Path, count: int) -> Iterator[tuple[SqliteStore, list[Script]]]:
    for table, own in _grouped(list(records(data / "sqa" / "train.jsonl.gz")), "table", count, 4):
        path = data / "sqa" / table
        with suppress(AskFactsError):
            store = ingested({str(path): formats.read(path)})
            scripts = [
                [
                    Line(t["question"], _agreeing(store, [[a] for a in t["answers"]]))
                    for t in record["turns"]
                ]
                for record in own
            ]
            yield store, scripts


def _agreeing(store: SqliteStore, gold: list, tie: bool = False) -> Callable[[Result], bool]:
    return lambda result: len(result.members) < 5000 and agrees(plain(result, store), gold, tie)


def _grouped(
    every: list[dict], key: str, count: int, most: int
) -> Iterator[tuple[str, list[dict]]]:
    """About `count` conversations, with at most `most` on any one collection."""
    Random(0).shuffle(every)
    groups = defaultdict(list)
    for record in every:
        groups[record[key]].append(record)
    for name, own in groups.items():
        if count > 0:
            yield name, own[:most]
        count -= len(own[:most])


def _typed(text: str, voice: Composer) -> str:
    text = " ".join(text.split()).replace(" ,", ",").replace(" 's", "'s")
    if voice.chinese:
        return text + voice.say("", "？|？|?|")
    if voice.chance(0.3):
        return text.lower() + voice.say("?|", "")
    return text[:1].upper() + text[1:] + voice.say("?|?|?|?|", "")


def convquestions(data: Path, count: int) -> tuple[SqliteStore, list[Script]]:
    """The dev split. A turn is about the seed or earlier answer that its answer is linked to."""
    folder = data / "convquestions"
    every = list(records(folder / "dev.jsonl.gz"))
    spoken = {answer for record in every for turn in record["turns"] for answer in turn["answers"]}
    spoken |= {record["seed"] for record in every}
    # Facts between things that are spoken of, and enough of the others to show what each is like.
    facts, seen = [], Counter()
    for subject, relation, end in _cells(folder / "graph.tsv.gz"):
        seen[subject, relation] += 1
        if subject in spoken and (end in spoken or seen[subject, relation] == 1):
            facts.append((subject, relation, end))
    used = {part for fact in facts for part in fact}
    for key, name in _cells(folder / "names.tsv.gz"):
        seen[key] += 1
        facts += [(key, "label" if seen[key] == 1 else "alias", name)] * (key in used)
    triples = [Triple(*fact, row) for row, fact in enumerate(facts, 1)]
    store = ingested({"graph": [Graph(triples)]})
    return store, [list(_linked(record, store)) for record in Random(0).sample(every, count)]


def _linked(record: dict, store: SqliteStore) -> Iterator[Line]:
    executor, known = Executor(store), list(store.identify([record["seed"]]).values())
    relations = store.schema().relations
    for turn in record["turns"]:
        gold = {*store.identify(turn["answers"]).values(), *turn["answers"]}
        steps = ((t, step) for t in known for step in store.steps([t]))
        lookups = (Follow(Things((t,)), s) for t, s in steps if not relations[s.relation].undecided)
        if plan := next((p for p in lookups if gold.intersection(executor.run(p).members)), None):
            result = executor.run(plan)
            mentions = find_mentions(store, split(turn["question"]))
            is_named = any(plan.source.ids[0] in mention.things for mention in mentions)
            move, about = (Move.NEW, None) if is_named else (Move.ABOUT, plan.source)
            yield Line(turn["question"], result.__eq__, plan, move, about)
            known += result.members * (result.type is ValueType.THING and len(result.members) == 1)


def _cells(path: Path) -> Iterator[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from (line.rstrip("\n").split("\t") for line in lines)
