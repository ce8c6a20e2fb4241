"""Edges that have properties."""

import pytest
from ingesting import Held

from askfacts import Memory, ingest

TRAILS = [("Ash", "Birch", "Red", 2), ("Cedar", "Birch", "Red", 3), ("Birch", "Dell", "Blue", 7)]
GEPHI = "Source,Target,Type,trail,length_km\n" + "".join(
    f"{a},{b},Undirected,{trail},{km}\n" for a, b, trail, km in TRAILS
)
FILMS = "id:ID,name,:LABEL\np1,Ann,Person\np2,Bob,Person\nm1,Up,Film\nm2,Down,Film\n"


def graphml(default="undirected", label=""):
    nodes = (
        f'<node id="{name}"><data key="name">{name}</data></node>'
        for name in ("Ash", "Birch", "Cedar", "Dell")
    )
    edges = (
        f'<edge source="{a}" target="{b}" {label}><data key="trail">{trail}</data>'
        f'<data key="length_km">{km}</data></edge>'
        for a, b, trail, km in TRAILS
    )
    return f'<graphml><graph edgedefault="{default}">{"".join((*nodes, *edges))}</graph></graphml>'


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"huts.graphml": graphml()}, "linked to"),
        ({"huts.graphml": graphml("directed", 'label="next to"')}, "next to"),
        ({"paths.csv": GEPHI}, "paths"),
    ],
)
def test_an_undirected_edge_has_both_ends_and_counts_once(held, tmp_path, files, kind):
    held.add(files)
    assert held.kinds[kind].count == 3
    assert held.total(f"{kind}.length_km") == 12
    ends = sorted(end for _, end in held.pairs(f"{kind}.ends"))
    assert ends == ["Ash", "Birch", "Birch", "Birch", "Cedar", "Dell"]
    assert [b for a, b in held.pairs(kind) if a == "Birch"] == ["Ash", "Cedar", "Dell"]
    ingest.export(held.store, tmp_path / "out.csv")
    assert Held(tmp_path).add_paths([tmp_path / "out.csv"]).everything() == held.everything()


@pytest.mark.parametrize("text", [graphml("directed"), graphml(label='label="father"')])
def test_a_directed_edge_keeps_its_ends_apart(held, text):
    held.add({"huts.graphml": text})
    assert sorted(key.rpartition(".")[2] for key in held.links()) == ["from", "to"]


def test_gephi_edges_may_join_numbers_and_have_no_properties(held):
    held.add({"a.csv": "Source,Target,Type\n1,2,Undirected\n3,2,Undirected\n"})
    assert held.pairs("a") == [("1", "2"), ("2", "1"), ("2", "3"), ("3", "2")]


def test_without_entailment_no_link_runs_one_way(held):
    held.add({"huts.graphml": graphml()}, 'entail = false\n[relations."linked to.ends"]\nlabel="x"')
    assert held.links() == {"linked to.ends": "huts"}
    assert held.labelled("x").count == 6


def test_questions_see_both_ends(tmp_path):
    (tmp_path / "huts.graphml").write_text(graphml(), "utf-8")
    with Memory() as memory:
        memory.add(tmp_path / "huts.graphml")
        neighbours = memory.ask("Which huts are connected to Birch?")
        assert sorted(neighbours.values) == ["Ash", "Cedar", "Dell"]
        assert all(fact.source == "huts.graphml" for fact in neighbours.evidence)
        on_trail = memory.ask("Which huts are on the Red trail?")
        assert sorted(on_trail.values) == ["Ash", "Birch", "Cedar"]
        assert memory.ask("total length of the Red trail").values == [5]


@pytest.mark.parametrize(("ends", "direct"), [("p2,m2", True), ("p1,m1", False)])
def test_edges_between_two_kinds_link_directly_unless_they_repeat(held, ends, direct):
    edges = f":START_ID,:END_ID,:TYPE,stars\np1,m1,RATED,4\n{ends},RATED,5\n"
    held.add({"nodes.csv": FILMS, "rels.csv": edges})
    assert held.total("RATED.stars") == 9
    assert ("RATED" in held.relations) == direct
    if direct:
        assert held.pairs("RATED") == [("Ann", "Up"), ("Bob", "Down")]
