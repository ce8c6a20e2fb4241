"""A small change to a large memory is patched in, and gives what a full derivation would."""

import os
import random
from collections import Counter

import pytest

from askfacts import Memory, ingest
from askfacts.facts import Fact, Step, ValueType
from askfacts.formats import Graph, Literal, Triple, from_object
from askfacts.ingest import rulings, update
from askfacts.ingest.filing import filing_keys
from askfacts.store import SqliteStore, batches
from askfacts.store.profiles import EXAMPLES

PEOPLE = ["Ada Byron", "Bo Chen", "Cy Young", "Di Ray", "Ed Fox", "李娜", "Fay Wu", "Gil Poe"]
CODES = [f"m.0{n}x" for n in range(12)]
NUMBERS = [str(n) for n in range(1, 13)]
WORDS = ["red", "green", "deep blue", "The Ochre", "ada byron", "C++", "?!", "B4", "x" * 90]
VALUES = ["7", "12.5", 7, 3.5, "1,200", "1.250", "1999", "2001-03-04", "03/04/2005", "5 kg"]
ODD = ["n/a", "yes", "no", True, "staff/1", "thing", "knows", "Film", "_:b1", "http://x.org/a"]
SPELLINGS = ["ADA BYRON", "staff/2", "tea-1", "TEA-1", "1", "2", "3"]
OBJECTS = {
    "knows": PEOPLE,
    "cites": CODES,
    "follows": NUMBERS,
    "colour": WORDS[:5],
    "year": ["1999", "2001", "1987", 2020, "1950"],
    "born": ["2001-03-04", "1990-12-31", "1970-01-01"],
    "active": ["yes", "no"],
    "age": ["30", "41", 52, "n/a"],
    "label": PEOPLE + WORDS,
    "alias": PEOPLE + WORDS,
    "description": WORDS,
    "type": ["Film", "Book"],
}
RARE = ["shelf", "spouse", "first name", "last name", "homepage", "subclass of", "P17", "title"]
MAPPING = """
[kinds.thing]
label = "item"
[relations.shelf]
label = "bin"
unit = "m"
[relations.colour]
type = "text"
"""


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(update, "PATCHED_FROM", 0)
    monkeypatch.setattr(rulings, "_CLEAR", 2)
    monkeypatch.setattr(batches, "COMMONEST", EXAMPLES + 1)


def held(store):
    """All that can be read from a store, by identity instead of by number."""
    outlines = {each.thing: each for batch in store.outlines() for each in batch}
    schema, facts, relations = store.schema(), {}, {}
    for key, relation in schema.relations.items():
        linked = relation.type is ValueType.THING
        pairs = store.follow(None, Step(key))
        for (start, end), origins in zip(
            pairs, store.origins([Fact(s, key, o) for s, o in pairs]), strict=True
        ):
            facts[outlines[start].id, key, outlines[end].id if linked else repr(end)] = origins
        # Among values that are equally common, any will do as examples.
        ranked = Counter(end for _, end in pairs).most_common()
        assert len(relation.examples) == len(ranked[:EXAMPLES])
        for example, (_, count) in zip(relation.examples, ranked, strict=False):
            assert example in [outlines[v].name if linked else v for v, n in ranked if n == count]
        fields = {name: getattr(relation, name) for name in relation.__slots__}
        relations[key] = fields | {"examples": None}
    keys = {key for (text,) in store._rows("SELECT text FROM names") for key in filing_keys(text)}
    filed = store.lookup(keys, 10**6)
    assert {key for (key,) in store._rows("SELECT key FROM postings")} == keys == filed.keys()
    return {
        "things": {e.id: (e.name, e.kinds, set(e.steps)) for e in outlines.values()},
        "count": store.totals(None, (), None).pairs,
        "facts": facts,
        "kinds": dict(schema.kinds),
        "relations": relations,
        "names": Counter(
            (key, name.text, name.relation or outlines[name.thing].id, name.preferred)
            for key, names in filed.items()
            for name in names
        ),
        "unfiled": Counter((n.text, outlines[n.thing].id, n.preferred) for n in store.names()),
    }


class History:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.subjects = chance.choice([PEOPLE, CODES, NUMBERS, PEOPLE + CODES + SPELLINGS])
        self.predicates = chance.sample(sorted(OBJECTS), chance.randint(2, 8))
        self.mapping = ingest.parse_mapping(chance.choice(["", "", MAPPING]))
        self.sources, self.by_hand = {}, []
        if chance.random() < 0.8:
            self.sources["base"] = [Graph(self.triples(chance.randint(5, 40), oddity=0.02))]
        if chance.random() < 0.4 or not self.sources:
            rows = [
                {"id": n, "name": name, "age": 20 + n, "colour": chance.choice(WORDS[:3])}
                for n, name in enumerate(chance.sample(PEOPLE, 4), 1)
            ]
            self.sources["staff"] = from_object(rows, "staff")
        if chance.random() < 0.2:
            rows = [{"code": f"TEA-{n}", "taster": chance.choice(PEOPLE)} for n in range(3)]
            self.sources["teas"] = from_object(rows, "teas")
        if chance.random() < 0.1:
            rows = [dict(zip(["from", "to"], chance.sample(PEOPLE, 2), strict=True))] * 2
            self.sources["pairs"] = from_object(rows, "pairs")
        if chance.random() < 0.15:
            node, integer = "http://x.org/a", "http://www.w3.org/2001/XMLSchema#integer"
            triples = [Triple(node, "cites", f"http://x.org/{n}") for n in range(5)]
            triples += [Triple(node, "year", Literal("1999", integer))]
            triples += [Triple(node, "label", Literal("Ah", None, "en"))]
            self.sources["linked"] = [Graph(triples, rdf=True)]
        self.store = self.fresh()

    def fresh(self):
        store = SqliteStore(None)
        by_hand = {ingest.BY_HAND: [Graph([Triple(*t) for t in self.by_hand])]}
        ingest.add(store, self.sources | (by_hand if self.by_hand else {}), self.mapping)
        return store

    def triples(self, count, oddity=0.08):
        def pick(usual, odd):
            return self.chance.choice(odd if self.chance.random() < oddity else usual)

        anything = PEOPLE + CODES + WORDS + VALUES + ODD + SPELLINGS
        keys = [pick(self.predicates, [*RARE, *OBJECTS]) for _ in range(count)]
        return [
            Triple(
                str(pick(self.subjects, anything)),
                key,
                pick(OBJECTS.get(key, WORDS), anything),
                row,
            )
            for row, key in enumerate(keys, 1)
        ]

    def change(self):
        chance, draw = self.chance, self.chance.random()
        if draw < 0.45:
            facts = [triple[:3] for triple in self.triples(chance.choice([1, 1, 3]))]
            ingest.add_facts(self.store, facts)
        elif draw < 0.7 and self.by_hand:
            facts = chance.sample(self.by_hand, 1)
            ingest.remove_facts(self.store, facts)
        elif (name := chance.choice(["/extra", "more"])) in self.sources and draw > 0.9:
            facts = self.sources.pop(name)
            ingest.remove(self.store, [name])
        else:
            kept = [
                t for g in self.sources.get(name, ()) for t in g.triples if chance.random() < 0.8
            ]
            facts = self.sources[name] = [Graph(kept + self.triples(2))]
            facts[0].triples.sort(key=lambda triple: triple.row)
            ingest.add(self.store, {name: facts})
        self.by_hand = [t[:3] for g in self.store.contents(ingest.BY_HAND) for t in g.triples]
        return facts


def play(seed, steps=12):
    """How many of a history's changes were patches."""
    history, patched = History(seed), 0
    store, before = history.store, held(history.store)
    for _ in range(steps):
        revision = store.revision()
        numbers = {each.thing: each.id for batch in store.outlines() for each in batch}
        change = history.change()
        after = held(store)
        if (touched := store.changes(revision)) is not None and revision != store.revision():
            patched += 1
            wanted = held(history.fresh())
            for part in wanted:
                assert after[part] == wanted[part], (seed, part, change)
            now = {each.thing: each.id for batch in store.outlines() for each in batch}
            assert {t for t in numbers.keys() | now if numbers.get(t) != now.get(t)} <= touched
            moved = {fact[0] for fact in before["facts"].keys() ^ after["facts"].keys()}
            assert moved <= {(numbers | now)[thing] for thing in touched}
        before = after
    return patched


def test_any_history_of_patches_equals_a_fresh_build():
    histories = int(os.environ.get("ASKFACTS_HISTORIES", 40))
    assert sum(map(play, range(histories))) > 3 * histories  # so that it is not all derived


@pytest.fixture
def films(tmp_path):
    triples = [(f"m.0{n}", "label", f"Film {name}") for n, name in enumerate(PEOPLE)]
    triples += [(f"m.0{n}", "type", "Film") for n in range(8)]
    triples += [(f"m.0{n}", "year", 1990 + n) for n in range(8)]
    triples += [(f"m.0{n}", "director", PEOPLE[n % 3]) for n in range(8)]
    with Memory(tmp_path / "films.db") as memory:
        memory.add(triples, name="films")
        yield memory


@pytest.mark.parametrize(
    "facts",
    [
        [("m.01", "director", "Hal Zorn")],
        [("m.01", "year", "2024")],
        [("m.01", "shelf", "B4")],
        [("m.09", "label", "Zorn's Lemma"), ("m.09", "type", "Film"), ("m.09", "year", 1970)],
    ],
    ids=["a new object", "a new highest value", "a new relation", "a new named thing"],
)
def test_everyday_changes_are_patched_and_leave_no_trace(films, facts):
    with SqliteStore(films.path) as reader:
        before, revision = held(reader), reader.revision()
        films.add(facts=facts)
        assert reader.identify([facts[0][0]])[facts[0][0]] in reader.changes(revision)
        with SqliteStore(films.path) as newcomer:
            assert held(reader) == held(newcomer) != before
        films.remove(facts=facts)
        assert reader.changes(revision) is not None
        assert held(reader) == before
    assert b"orn" not in films.path.read_bytes()
    assert b"by hand" not in films.path.read_bytes()


def test_a_patched_fact_is_answered_and_cited(films):
    question = "Who is the director of Film Bo Chen?"
    assert [each.value for each in films.ask(question).answers] == ["Bo Chen"]
    schema = films.schema()
    films.add(facts=[("m.01", "director", "Hal Zorn")])
    answer = films.ask(question)
    assert [each.value for each in answer.answers] == ["Bo Chen", "Hal Zorn"]
    assert [each.source for each in answer.evidence] == ["films", ingest.BY_HAND]
    assert films.schema().resembles(schema)
    films.add(facts=[("m.01", "shelf", "B4")])
    assert not films.schema().resembles(schema)


def test_a_fact_about_a_row_is_patched(shop, tmp_path):
    with Memory(tmp_path / "shop.db") as memory:
        memory.add(shop)
        with SqliteStore(memory.path) as reader:
            revision = reader.revision()
            memory.add(facts=[("black tea", "shelf", "B4"), ("Black Tea", "price", "5")])
            assert len(reader.changes(revision)) == 2
        facts = {(fact.relation, fact.object) for fact in memory.show("Black Tea")[0].facts}
    assert {("shelf", "B4"), ("price", 4.25), ("price", 5)} <= facts


def test_a_change_that_alters_what_was_inferred_is_derived_afresh(films):
    with SqliteStore(films.path) as reader:
        revision = reader.revision()
        films.add(facts=[("m.01", "year", f"soon {word}") for word in WORDS[:6]])
        assert reader.changes(revision) is None
        assert reader.schema().relations["year"].type is ValueType.THING


def test_a_patch_that_is_rolled_back_leaves_nothing(films):
    with SqliteStore(films.path) as store:
        before = held(store)
        with pytest.raises(KeyboardInterrupt), store.transaction():
            ingest.add_facts(store, [("m.01", "shelf", "B4")])
            raise KeyboardInterrupt
        assert held(store) == before


def test_a_damaged_note_only_costs_a_derivation(films):
    with SqliteStore(films.path) as store:
        store._rows("UPDATE notes SET value = '[7' WHERE key = 'ruling year'")
        revision = store.revision()
        films.add(facts=[("m.01", "year", 2024)])
        assert store.changes(revision) is None
        assert store.schema().relations["year"].high == 2024
