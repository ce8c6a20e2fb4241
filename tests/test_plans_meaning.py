"""What plans mean where SQL has no counterpart, and how they are cited and worded."""

from datetime import date

import pytest

from askfacts import plans as p
from askfacts.facts import Fact, Period, Step, Undecided
from tests.plan_tables import store_of

ANN, BO, CY, DI, ALPHA, BETA, GAMMA = range(7)
PEOPLE = [
    {"name": "Ann", "born": "1950-03-04", "child": BO, "joined": "03/04/2001"},
    {"name": "Bo", "born": "1975", "mother": ANN},
    {"name": "Cy", "born": "1975-03-14", "mother": BO},
    {"name": "Dì", "born": "some time ago"},
]
FILMS = [
    {"name": "Alpha", "actor": [ANN, BO], "director": CY, "cost": 0.1, "year": 1999},
    {"name": "Beta", "actor": [BO, DI], "director": CY, "cost": 0.1, "year": 2004},
    {"name": "Gamma", "director": ANN, "cost": 0.1, "year": "unreleased"},
]
TERMS = [
    {"holder": ANN, "start": "1990", "end": "1995-06-30"},
    {"holder": BO, "start": "1995-07-01"},
]
TYPES = {"name": "text", "cost": "number", "year": "number"}
TYPES |= dict.fromkeys(["born", "joined", "start", "end"], "date")
TYPES |= dict.fromkeys(["child", "mother", "actor", "director", "holder"], "thing")
ACTOR, DIRECTOR, YEAR, BORN = map(Step, ["actor", "director", "year", "born"])
ALL_FILMS, ALL_PEOPLE = p.All("films"), p.All("people")


@pytest.fixture(scope="module")
def store():
    with store_of({"people": PEOPLE, "films": FILMS, "terms": TERMS}, TYPES, ["joined"]) as store:
        yield store


@pytest.fixture(params=[1, 5000], ids=["in the store", "in Python"])
def executor(store, request):
    return p.Executor(store, today=date(2020, 1, 1), large=request.param)


def the(*ids):
    return p.Things(ids)


def of(*steps):
    return p.Attribute(steps)


def year(number):
    return Period(f"{number}-01-01", f"{number + 1}-01-01")


def holders(period):
    valid = p.ValidAt(Step("start"), Step("end"), period)
    return p.Follow(p.Where(p.All("terms"), valid), Step("holder"))


CO_ACTORS = p.Follow(p.Follow(the(BO), ACTOR.reverse()), ACTOR)
SAME_DIRECTOR = p.Compare(of(DIRECTOR), "=", p.Follow(the(ALPHA), DIRECTOR))
MEANINGS = {
    "out and back leaves out the start": (CO_ACTORS, ["Ann", "Dì"]),
    "the same as leaves out the start": (p.Where(ALL_FILMS, SAME_DIRECTOR), ["Beta"]),
    "and so does its negation": (p.Where(ALL_FILMS, p.Not(SAME_DIRECTOR)), ["Gamma"]),
    "equal values all count, without noise": (p.Total("sum", ALL_FILMS, of(Step("cost"))), [0.3]),
    "stray text is not summed": (p.Total("mean", ALL_FILMS, of(YEAR)), [2001.5]),
    "stray text is not compared": (p.Where(ALL_FILMS, p.Compare(of(YEAR), ">", 2000)), ["Beta"]),
    "stray text is not ranked": (p.Top(ALL_PEOPLE, of(BORN)), ["Cy"]),
    "stray text sorts last": (p.Top(ALL_FILMS, of(YEAR), k=None), ["Beta", "Alpha", "Gamma"]),
    "a sort survives a step": (
        p.Follow(p.Top(the(0, 2), of(BORN), k=None), Step("name")),
        ["Cy", "Ann"],
    ),
    "ties are kept": (p.Top(ALL_FILMS, of(Step("cost"))), ["Alpha", "Beta", "Gamma"]),
    "the second": (p.Top(ALL_FILMS, of(YEAR), k=2, only_last=True), ["Alpha"]),
    "no third": (p.Top(ALL_FILMS, of(YEAR), k=3, only_last=True), []),
    "a bare year lies in its year": (
        p.Where(ALL_PEOPLE, p.Compare(of(BORN), "=", year(1975))),
        ["Bo", "Cy"],
    ),
    "but not in one of its months": (
        p.Where(ALL_PEOPLE, p.Compare(of(BORN), "=", Period("1975-03-01", "1975-04-01"))),
        ["Cy"],
    ),
    "a number as a year": (
        p.Where(ALL_FILMS, p.Between(of(YEAR), year(1990), year(1999))),
        ["Alpha"],
    ),
    "accents are forgiven": (p.Where(ALL_PEOPLE, p.Contains((), "DI")), ["Dì"]),
    "a link equals a name": (p.Where(ALL_FILMS, p.Compare(of(DIRECTOR), "=", "ann")), ["Gamma"]),
    "a number is never a thing": (p.Follow(p.Follow(the(ANN), Step("child")), YEAR.reverse()), []),
    "of a kind": (p.Where(the(ANN, BETA), p.OfKind("films")), ["Beta"]),
    "valid then": (holders(year(1992)), ["Ann"]),
    "valid in the year of a change": (holders(year(1995)), ["Ann", "Bo"]),
    "valid today": (holders(None), ["Bo"]),
    "days between": (p.Calculate("-", p.Follow(the(ANN), BORN), p.Follow(the(CY), BORN)), [9141]),
    "no days from a bare year": (
        p.Calculate("-", p.Follow(the(ANN), BORN), p.Follow(the(BO), BORN)),
        [],
    ),
    "no division by zero": (
        p.Calculate("/", p.Total("count", the(0)), p.Total("count", the())),
        [],
    ),
    "what A is to B comes first": (p.Related(the(ANN), the(BO)), ["mother", "child"]),
    "and the other way": (p.Related(the(BO), the(ANN)), ["child", "mother"]),
    "a chain": (p.Related(the(DI), the(BO)), ["films with that actor → actor"]),
}


@pytest.mark.parametrize("case", MEANINGS)
def test_meaning(case, executor, store):
    plan, expected = MEANINGS[case]
    assert p.plain(executor.run(plan), store) == [(value,) for value in expected]
    assert p.describe(plan, store)
    assert set(store.facts()).issuperset(executor.evidence(plan)[0])


def test_columns_that_share_a_step_stay_paired(executor, store):
    films = ACTOR.reverse()
    result = executor.run(p.Tabulate(the(BO, CY), (of(films), of(), of(films, YEAR))))
    assert p.plain(result, store) == [
        ("Alpha", "Bo", 1999),
        ("Beta", "Bo", 2004),
        (None, "Cy", None),
    ]


def test_figures_are_one_row(executor):
    result = executor.run(p.Figures(tuple(p.Total(f, ALL_FILMS, of(YEAR)) for f in ("min", "max"))))
    assert (result.columns, result.rows) == (["lowest year", "highest year"], [(1999, 2004)])


def test_an_undecided_column_is_never_used(executor):
    with pytest.raises(Undecided, match="order of joined"):
        executor.run(p.Where(ALL_PEOPLE, p.Compare(of(Step("joined")), ">", year(2000))))


def test_evidence_is_in_path_order_and_leaves_out_what_was_dropped(executor):
    late = p.Where(p.Follow(the(BO), ACTOR.reverse()), p.Compare(of(YEAR), ">", 2000))
    facts = [Fact(BETA, "actor", BO), Fact(BETA, "year", 2004), Fact(BETA, "director", CY)]
    assert executor.evidence(p.Follow(late, DIRECTOR)) == (facts, 3)
    assert executor.evidence(p.Follow(late, DIRECTOR), limit=1) == (facts[:1], 3)


def test_a_no_and_a_count_cite_what_was_looked_at(executor):
    no = p.Exists(p.Where(the(ALPHA), p.Compare(of(DIRECTOR), "=", the(ANN))))
    assert executor.run(no).members == [False]
    assert executor.evidence(no)[0] == [Fact(ALPHA, "director", CY)]
    cited, _ = executor.evidence(p.Total("count", ALL_FILMS))
    assert [fact.object for fact in cited] == ["Alpha", "Beta", "Gamma"]


def test_wording(store):
    assert (
        p.describe(p.Follow(p.Follow(the(ALPHA), DIRECTOR), BORN), store)
        == "Alpha → director → born"
    )
    count = p.Total("count", p.Where(ALL_FILMS, p.Compare(of(YEAR), "=", year(1999))))
    assert p.describe(count, store) == "number of films where year is in 1999"


def test_the_store_is_asked_once_for_each_step(monkeypatch):
    rows = [{"name": f"row {n}", "next": (n + 1) % 500, "size": n % 7} for n in range(500)]
    with store_of({"rows": rows}, {"name": "text", "next": "thing", "size": "number"}) as store:
        calls, follow = [], store.follow
        monkeypatch.setattr(store, "follow", lambda *args: calls.append(args) or follow(*args))
        executor = p.Executor(store)
        for k in (1, 2, 3):
            executor.run(p.Top(p.All("rows"), p.Summary("sum", (Step("next"), Step("size"))), k=k))
    assert len(calls) == 2
