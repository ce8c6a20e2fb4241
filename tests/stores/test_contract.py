"""The calls of `FactReader` and `Store`, on SQLite and on MongoDB."""

import pytest

from askfacts import ingest
from askfacts.facts import Fact, InputError, Name, Origin, Step, StoreError
from askfacts.facts.address import located
from askfacts.formats import Graph, Triple, from_object
from askfacts.ingest import update
from askfacts.store import Test as Passes
from askfacts.store import Totals, open_store
from stores.conftest import new_place, on_mongodb

GROWERS = [{"grower_id": n, "name": name} for n, name in enumerate(["Green Valley", "山茶园"], 1)]
COLUMNS = ["tea_id", "name", "grower_id", "price", "picked", "organic", "note", "lot"]
TEAS = [
    dict(zip(COLUMNS, row, strict=True))
    for row in [
        (11, "Black Tea", 1, 4.25, "2020-03-04", True, "$price", 2**40),
        (12, "Green Tea", 2, 7, "2021-05-06", False, '{"$ne": null}', 5),
        (13, "White Tea", 2, 7, "2019-01-02", True, "$price", 6),
        (14, "Rooibos", 1, 20, "2022-07-08", True, "a.b\\c", 7),
    ]
]
PRICE, GROWER, NOTE = Step("teas.price"), Step("teas.grower_id"), Step("teas.note")


def tables(**named):
    return {name: from_object(rows, name) for name, rows in named.items()}


def graph(*triples):
    return [Graph([Triple(*triple, row) for row, triple in enumerate(triples, 1)])]


@pytest.fixture(scope="module", params=["sqlite", *on_mongodb("sharded")])
def filled(request, tmp_path_factory):
    place = located(new_place(request, request.param, tmp_path_factory.mktemp("contract")))
    with open_store(place, create=True) as store:
        twice = graph(*[("Ada", "likes", "rain")] * 2, ("Ada", "likes", "snow"))
        ingest.add(store, tables(teas=TEAS, growers=GROWERS) | {"likes": twice})
    return place


@pytest.fixture(params=["small", "large"])
def store(filled, request, monkeypatch):
    """MongoDB's reader takes other routes for what is too large to read whole."""
    if request.param == "large":
        for name in (
            "fetching.SMALL",
            "reading.SMALL",
            "selecting.FEW",
            "neighbourhoods._MOST_FACTS",
        ):
            monkeypatch.setattr(f"askfacts.store.mongo.{name}", 1)
    with open_store(filled) as store:
        yield store


@pytest.fixture
def teas(store):
    numbers = store.identify([f"teas/{row['tea_id']}" for row in TEAS])
    return [numbers[f"teas/{row['tea_id']}"] for row in TEAS]


def test_sources_and_schema(store):
    assert [source[:4] for source in store.sources()] == [
        ("growers", 1, 2, 0),
        ("likes", 0, 0, 3),
        ("teas", 1, 4, 0),
    ]
    price = store.schema().relations[PRICE.relation]
    assert (price.count, price.object_count, price.low, price.high) == (4, 3, 4.25, 20)
    assert store.schema() is store.schema()
    assert not store.stale()


def test_things_by_number_and_by_id(store, teas):
    found = store.things([teas[0], 10**6, 2**70])
    assert [(t.id, t.name, t.kinds) for t in found.values()] == [
        ("teas/11", "Black Tea", ("teas",))
    ]
    assert store.identify(["teas/99", "\ud800", ""]) == store.things([]) == {}


def test_following_either_way(store, teas):
    black, green, white, _ = teas
    assert store.follow([green, black, black], PRICE) == [(black, 4.25), (green, 7)]
    assert store.follow([7.0, "7"], PRICE.reverse()) == [(7, green), (7, white)]
    assert [price for price, _ in store.follow(None, PRICE.reverse())] == [4.25, 7, 7, 20]
    assert (
        store.follow(None, PRICE, 2) == store.follow(teas, PRICE, 2) == [(black, 4.25), (green, 7)]
    )
    assert store.follow(teas, PRICE, 0) == store.follow([], PRICE) == []
    assert store.follow(teas, Step("no such")) == []


def test_values_keep_their_types_and_text_stays_text(store, teas):
    assert repr(store.follow(teas[:2], Step("teas.organic"))) == repr(
        [(teas[0], True), (teas[1], False)]
    )
    assert store.follow([False], Step("teas.organic", True)) == [(False, teas[1])]
    assert repr(store.follow(teas[:1], Step("teas.lot"))[0][1]) == str(2**40)
    assert [tea for _, tea in store.follow(["$price"], NOTE.reverse())] == [teas[0], teas[2]]
    assert store.select(None, [Passes(NOTE.relation, (("=", '{"$ne": null}'),))]) == [teas[1]]


def test_steps_and_facts_about_a_thing(store, teas):
    ((_, grower),) = store.follow(teas[:1], GROWER)
    counts = store.steps([*teas[:3], grower])
    assert (counts[PRICE], counts[GROWER.reverse()]) == (3, 1)
    assert store.about(grower)[-2:] == [Fact(t, GROWER.relation, grower) for t in teas[::3]]
    assert len(store.about(grower, 1)) == len(store.about(grower)) - 1


def test_selecting(store, teas):
    dear, organic = Passes("teas.price", ((">=", 7),)), Passes("teas.organic", (("=", True),))
    assert store.select("teas") == teas
    assert store.select("teas", limit=3) == teas[:3]
    assert store.select("teas", [dear, organic]) == teas[2:]
    assert store.select(None, [dear], limit=2) == teas[1:3]
    assert store.select("teas", [Passes("teas.price", ((">", 4.25), ("<", 20)))]) == teas[1:3]
    assert store.select("teas", [Passes("teas.price", (("<", "z"),))]) == []
    assert store.select("growers", [dear]) == store.select("no such") == []
    assert len(store.select(None)) == store.totals(None, (), None).pairs == 9


def test_totals_count_equal_values(store):
    organic = Passes("teas.organic", (("=", True),))
    assert store.totals("teas", (), "teas.price") == Totals(4, 38.25, 4.25, 20)
    assert store.totals("teas", [organic], "teas.price") == Totals(3, 31.25, 4.25, 20)
    assert store.totals("teas", [organic], None).pairs == 3
    assert store.totals(None, (), "teas.picked") == Totals(4, None, "2019-01-02", "2022-07-08")
    assert store.totals("teas", (), "teas.organic") == Totals(4, 3, False, True)
    assert store.totals("growers", (), "teas.price") == Totals(0, None, None, None)


def test_origins(store, teas):
    ada, rain = store.identify(["Ada", "rain"]).values()
    facts = [Fact(teas[1], "teas.price", 7), Fact(ada, "likes", rain)]
    facts += [Fact(teas[1], "teas.price", 20), Fact(ada, "no such", 1)]
    twice = [Origin("likes", None, 1), Origin("likes", None, 2)]
    assert store.origins(facts) == [[Origin("teas", None, 2)], twice, [], []]


def test_names(store, teas):
    filed = store.lookup(["blacktea", "~tea", "price", "no such", "", "\ud800"], 2)
    assert list(filed) == ["blacktea", "~tea", "price"]
    assert Name("Black Tea", teas[0], None, True) in filed["blacktea"]
    assert filed["price"] == [Name("$price", None, "teas.note", False)]
    assert len(filed["~tea"]) == 2 < len(store.lookup(["~tea"], 100)["~tea"])
    assert store.keys("green", 9) == ["green", "greentea", "greenvalley"]
    assert store.keys("green", 2) == ["green", "greentea"]
    assert store.keys(".*", 9) == [".*"]
    own = {name.text for name in store.names() if name.preferred}
    assert own == {"Ada", "rain", "snow", *(row["name"] for row in TEAS + GROWERS)}


def test_outlines(store, teas):
    batches = list(store.outlines(batch=3))
    assert list(map(len, batches)) == [3, 3, 3]
    (tea,) = (each for batch in batches for each in batch if each.thing == teas[0])
    assert set(tea.steps) == set(store.steps(teas[:1]))
    assert list(store.outlines([teas[0], 999])) == [[tea]]


def test_a_missing_memory_is_not_made_by_reading(place):
    for _ in range(2):
        with pytest.raises(StoreError, match="there is no memory at"):
            open_store(located(place))


def test_an_empty_memory_reads_as_empty_until_it_is_closed(place, opened):
    store = opened(place)
    assert store.sources() == store.select(None) == store.topics() == store.contents("x") == []
    assert store.things([0]) == store.identify(["a"]) == store.lookup(["a"], 1) == {}
    assert [*store.names(), *store.outlines(), *store.about(0)] == []
    assert (store.mapping(), store.notes(["a"]), store.totals(None, (), None).pairs) == ("", {}, 0)
    store.close()
    with pytest.raises(StoreError, match="open it again"):
        store.sources()


def test_cells_and_the_mapping_come_back_as_given(place, opened):
    store, contents = opened(place), from_object(TEAS, "teas")
    assert store.keep("$茶.csv", contents, "2020-01-02T03:04:05+00:00")
    assert not store.keep("$茶.csv", contents)
    store.remember_mapping("# é")
    other = opened(place)
    assert other.contents("$茶.csv") == contents
    assert (other.sources()[0].added[:4], other.mapping(), other.stale()) == ("2020", "# é", True)
    with pytest.raises(InputError, match="broken Unicode"):
        store.keep("\ud800", contents)
    store.forget("$茶.csv")
    assert other.sources() == other.contents("$茶.csv") == []


def test_what_is_kept_outlasts_the_facts_and_may_be_large(place, opened):
    store, other, large = opened(place), opened(place), bytes(range(256)) * 70_000
    store.put("a.b/$c", {"model": large, "empty": b"", "old": b"1"})
    first = other.kept_revision("a.b/$c")
    with store.snapshot():
        store.put("a.b/$c", {"old": None, "new": b"2"})
        assert store.kept_revision("a.b/$c") not in (first, "")
    ingest.add(store, tables(growers=GROWERS))
    assert other.topics() == ["a.b/$c"]
    assert list(other.kept("a.b/$c").items()) == [("empty", b""), ("model", large), ("new", b"2")]
    store.drop("a.b/$c")
    assert (other.kept("a.b/$c"), other.kept_revision("a.b/$c"), other.topics()) == ({}, "", [])


@pytest.mark.parametrize("patched_from", [0, 10**9], ids=["patch", "derivation"])
def test_a_write_is_seen_whole_or_not_at_all(place, opened, monkeypatch, patched_from):
    monkeypatch.setattr(update, "PATCHED_FROM", patched_from)
    store, other = opened(place), opened(place)
    ingest.add(store, {"first": graph(("Ada", "likes", "rain"), ("Bo", "likes", "snow"))})

    def seen(by):
        likes = sorted(by.things([n])[n].name for _, n in by.follow(None, Step("likes")))
        return likes, len(by.sources()), by.kept("notes"), list(by.lookup(["fog", "hail"], 9))

    def write(weather):
        ingest.add_facts(store, [("Ada", "likes", weather)])
        store.put("notes", {weather: b"1"})
        assert seen(store) == ([weather, "rain", "snow"], 2, {weather: b"1"}, [weather])
        assert seen(other) == before

    before, revision = seen(other), other.revision()
    with pytest.raises(KeyboardInterrupt), store.transaction():
        write("fog")
        raise KeyboardInterrupt
    assert seen(store) == seen(other) == before
    assert other.changes(revision) == set()
    with store.transaction():
        write("hail")
    assert seen(other) == seen(store) == (["hail", "rain", "snow"], 2, {"hail": b"1"}, ["hail"])
    touched = None if patched_from else set(other.identify(["Ada", "hail"]).values())
    assert other.changes(revision) == touched
    assert other.changes("another memory's") is None
