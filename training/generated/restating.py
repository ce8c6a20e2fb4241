"""State a collection's facts again as a graph, under other labels and in other directions.

One link may come out as "manager", "managed by", "manages", "manager of" or "下属", so the reader
has to learn direction from words and not from the way that tables are usually laid out.
"""

import re
from contextlib import suppress
from random import Random

from askfacts.facts import InputError, Step, ValueType
from askfacts.formats.content import Graph, Literal, Triple
from askfacts.store.interface import FactReader
from training.corpora.collection import ingested
from training.corpora.wordings import RESERVED
from training.generated.english import Verb
from training.generated.phrasebook import Entry, Sort, entry_of, is_chinese, mirror

MOST_THINGS = 40  # of one sort


def restate(seed: str, store: FactReader, sorts: list[Sort]) -> tuple[FactReader, list[Sort]]:
    random = Random(seed)
    chinese, typed = random.random() < 0.25, random.random() < 0.45
    named = [sort for sort in sorts if not store.schema().kinds[sort.kind].mediator]
    members = {sort: set(sort.members[:MOST_THINGS]) for sort in named}
    triples, labelled = [], {}
    for entry in (e for sort in named for e in sort.entries if "back" in e.words or not e.mirror):
        options = [each for each in _labels(entry, chinese, random) if each[0] not in labelled]
        if options and (entry.type is not ValueType.THING or entry.end in members):
            label, reverse = random.choice(options)
            labelled[label] = entry, reverse
    for label, (entry, reverse) in labelled.items():
        for member in members[entry.owner] & entry.values.keys():
            for value in entry.values[member][:8]:
                ends = [f"x{member}", f"x{value}" if entry.end else Literal(str(value))]
                if entry.end:
                    members[entry.end] = members[entry.end] | {int(value)}
                triples.append(Triple(ends[reverse], label, ends[not reverse]))
    for sort, own in members.items():
        kind = next((noun for noun in sort.nouns if is_chinese(noun) == chinese), None)
        for number, thing in store.things(own).items():
            triples.append(Triple(f"x{number}", "label", thing.name))
            triples += [Triple(f"x{number}", "type", kind)] * (typed and kind is not None)
    graph = ingested({"graph": [Graph(triples)]})

    restated = {}
    for sort, own in members.items():
        found = sorted(graph.identify([f"x{number}" for number in own]).values())
        if found:
            kinds = [set(thing.kinds) for thing in graph.things(found).values()]
            kind = min(set.intersection(*kinds) or kinds[0])
            restated[sort] = Sort(kind, sort.nouns, sort.people, found)
    for label, (entry, reverse) in labelled.items():
        if label in graph.schema().relations and (sort := restated.get(entry.owner)):
            with suppress(InputError):
                sort.entries.append(entry_of(sort, (Step(label, reverse),), entry.words, graph))
    mirror(list(restated.values()), graph)
    return graph, list(restated.values())


def _labels(entry: Entry, chinese: bool, random: Random) -> list[tuple[str, bool]]:
    """What the entry could be called, and whether its facts then run backwards."""
    found = []
    for nouns, verbs, reverse in (("noun", "verb", False), ("backnoun", "back", True)):
        if reverse and not entry.end:
            break
        for noun in entry.words[nouns] + entry.words["label"] * (not reverse):
            found += [(noun, reverse)] * 2
            if not is_chinese(noun):
                found.append((random.choice([f"has {noun}", noun.split()[-1]]), reverse))
                found += [(f"{noun} of", not reverse)] * bool(entry.end)
        for verb in entry.words[verbs]:
            if verb.endswith("{}") and is_chinese(verb):
                found.append((verb[:-2], reverse))
            elif verb.endswith("{}"):
                said = re.sub("^(is|was) ", "", Verb.of(verb[:-2]).finite(False)).strip()
                found += [(said, reverse)] * (3 if entry.end else 1)
    return [f for f in found if f[0] and f[0] not in RESERVED and is_chinese(f[0]) == chinese]
