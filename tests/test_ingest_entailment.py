"""Facts that follow from stated ones."""

import random

import pytest
from ingesting import Held

from askfacts import Memory, ingest
from askfacts.citing import as_stated, cite
from askfacts.cli.inspecting import schema
from askfacts.facts import Fact, Step
from askfacts.ingest.meanings import meaning_of
from askfacts.ingest.words import WORDS
from askfacts.plans import Executor, Related, Things

FAMILY = "Ann son Bob; Ann daughter Cat; Dan mother Ann; Ann spouse Eli"
PREFIXES = """
@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def triples(text):
    rows = [",".join(fact.split()) for fact in text.split(";")]
    return "\n".join(["subject,relation,object", *rows])


def said(held, label):
    return {" ".join(pair) for pair in held.pairs(held.labelled(label).key)}


def entailed(held):
    return {r.label for r in held.relations.values() if r.entailed}


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


@pytest.mark.parametrize(
    ("facts", "label", "expected"),
    [
        (FAMILY, "child", "Ann Bob; Ann Cat; Ann Dan"),
        (FAMILY, "parent", "Bob Ann; Cat Ann; Dan Ann"),
        (FAMILY, "spouse", "Ann Eli; Eli Ann"),
        (FAMILY, "mother", "Dan Ann"),
        (FAMILY, "son", "Ann Bob"),
        ("Ann fatherOf Bob; Cat has_mother Dee", "child", "Ann Bob; Dee Cat"),
        ("Ann elder_brother Bob; Ann younger_brother Cal", "brother", "Ann Bob; Ann Cal"),
        ("Ann elder_brother Bob", "sibling", "Ann Bob; Bob Ann"),
        ("Ann teacher Bob; Bob student Cal", "student", "Bob Ann; Bob Cal"),
        ("Hub part_of Wheel; Wheel hasPart Rim", "has part", "Wheel Hub; Wheel Rim"),
        ("甲 妻 乙; 丙 妻子 丁; 戊 丈夫 己", "妻子", "甲 乙; 丙 丁; 己 戊"),
        ("甲 好友 乙; 甲 friend 丙", "好友", "甲 乙; 乙 甲; 甲 丙; 丙 甲"),
        ("甲 兒子 乙; 丙 父亲 甲", "子女", "甲 乙; 甲 丙"),
        ("Ann wife Bea; Bea wife Ann; Cat husband Dan", "husband", "Cat Dan"),
    ],
)
def test_what_follows(held, facts, label, expected):
    held.add({"g.csv": triples(facts)})
    assert said(held, label) == set(expected.split("; "))


@pytest.mark.parametrize(
    "facts",
    [
        "Ann son Bob; Ann son Cal",
        "Ann knows Bob; Ann partner Cal; Ann spouse_(former) Dan; Ann teacher Eli",
        "Art teacher Ann; Art student Bob; Law teacher Cat; Law student Dan",
        "Art teacher Ann; Art type Course; Ann student Bob; Ann type Person; Bob teacher Ann",
        "Ann father Bob; Ann son Bob; Cat father Dan; Cat son Dan",
    ],
)
def test_nothing_follows_from_what_is_single_unsafe_or_inconsistent(held, facts):
    assert entailed(held.add({"g.csv": triples(facts)})) == set()


def test_a_stated_relation_gains_the_words_of_its_meaning(held):
    held.add({"g.csv": triples("Ann father Bob; Cat mother_of Dan")})
    assert {"dad", "爸爸"} <= set(held.labelled("father").synonyms)
    assert "mum" not in held.labelled("mother of").synonyms


def test_family_records_are_nobodys_spouse(held):
    held.add({"g.csv": triples("Fa husband Abe; Fa wife Bea; Fb husband Cal; Fb wife Dee")})
    assert said(held, "wife") == {"Fa Bea", "Fb Dee"}


def test_an_ontology_declares_its_own_rules(held):
    text = """
    :feeds owl:inverseOf :fedBy . :touches a owl:SymmetricProperty .
    :hasPump rdfs:subPropertyOf :hasDevice . :hasValve rdfs:subPropertyOf :hasDevice .
    :hasSon rdfs:subPropertyOf :hasChild . :hasDaughter rdfs:subPropertyOf :hasChild .
    :Tank :feeds :Mill ; :touches :Wall ; :hasPump :Big ; :hasValve :Red . :Oven :fedBy :Tank .
    :Ann :hasSon :Bob ; :hasDaughter :Cat ; :spouse [ :spouse :Eli ; :since 1990 ] .
    """
    held.add({"g.ttl": PREFIXES + text})
    assert said(held, "feeds") == {"Tank Mill", "Tank Oven"}
    assert said(held, "touches") == {"Tank Wall", "Wall Tank"}
    assert said(held, "has device") == {"Tank Big", "Tank Red"}
    assert entailed(held) == {"feeds", "fed by", "touches", "has device", "has child", "parent"}


@pytest.mark.parametrize(
    ("default", "edge", "both"),
    [
        ("undirected", "", True),
        ("directed", "", False),
        ("directed", 'directed="false"', True),
        ("undirected", 'directed="true"', False),
        ("undirected", 'label="father"', False),
    ],
)
def test_undirected_edges_run_both_ways(held, tmp_path, default, edge, both):
    held.add(
        {
            "g.graphml": f'<graphml><graph edgedefault="{default}"><node id="Ann"/><node id="Bob"/>'
            f'<edge source="Ann" target="Bob" {edge}/></graph></graphml>'
        }
    )
    (key,) = held.links()
    assert held.pairs(key) == [("Ann", "Bob"), ("Bob", "Ann")][: 1 + both]
    ingest.export(held.store, tmp_path / "out.csv")
    assert Held(tmp_path).add_paths([tmp_path / "out.csv"]).pairs(key) == held.pairs(key)


def test_only_stated_facts_are_counted_and_exported(held, tmp_path):
    held.add({"g.csv": triples(FAMILY)})
    assert held.summary.facts == ingest.export(held.store, tmp_path / "out.csv") == 4
    assert Held(tmp_path).add_paths([tmp_path / "out.csv"]).everything() == held.everything()
    plain = Held(tmp_path).add_paths([tmp_path / "out.csv"], "entail = false")
    assert {r.label: r.count for r in plain.relations.values()} == dict.fromkeys(
        ["son", "daughter", "mother", "spouse"], 1
    )
    assert "entail = false" in ingest.mapping_template(plain.store)


def test_a_mapping_applies_to_created_relations_and_gives_meanings(held):
    mapping = """
    [relations.boy]
    label = "son"
    [relations."parent (entailed)"]
    ignore = true
    """
    held.add({"g.csv": triples("Ann boy Bob; Ann daughter Cat")}, mapping)
    assert entailed(held) == {"child"}


def test_entailed_facts_go_with_their_source(held):
    held.add({"a.csv": triples("Ann son Bob; Ann daughter Cat")})
    before = held.everything()
    held.add({"b.csv": triples("Dan mother Ann; Ann friend Eli")})
    assert said(held, "child") == {"Ann Bob", "Ann Cat", "Ann Dan"}
    held.remove("b.csv")
    assert held.everything() == before


def test_two_things_are_related_as_stated(held):
    store = held.add({"g.csv": triples(f"{FAMILY}; Cat child Fay; Gus parent Fay")}).store
    ann, bob = (Things((store.identify([name])[name],)) for name in ("Ann", "Bob"))
    assert list(Executor(store).run(Related(ann, bob)).members) == ["son"]


def test_answers_cite_stated_facts_and_schema_marks_the_rest(tmp_path, capsys):
    (tmp_path / "g.csv").write_text(triples(FAMILY))
    with Memory(tmp_path / "m.db") as memory:
        memory.add(tmp_path / "g.csv")
        answer = memory.ask("Who are Ann's children?", min_confidence=0)
        (profile,) = memory.show("Ann")
    assert sorted(answer.values) == ["Bob", "Cat", "Dan"]
    cited = sorted((c.row, c.subject, c.relation, c.object) for c in answer.evidence)
    assert cited == [(row, *f.split()) for row, f in enumerate(FAMILY.split(";")[:3], 2)]
    assert len(profile.facts) == 4
    schema.main(["--db", str(tmp_path / "m.db")], standalone_mode=False)
    shown = capsys.readouterr().out
    assert "child: every fact, from daughter, son, mother reversed" in shown


def test_every_word_has_one_meaning():
    for entry in WORDS.list("personal_meaning") + WORDS.list("meaning"):
        for word in entry["en"] + entry["zh"]:
            meaning, reverse = meaning_of(word)
            assert (meaning.en, reverse) == (entry["en"], False)


@pytest.mark.parametrize("seed", range(20))
def test_a_random_family_gains_only_truths_each_with_its_row(held, seed):
    rng = random.Random(seed)
    people = [f"Kin {a}{b}" for a in "abcde" for b in "vwxyz"]
    men, women = people[::2], people[1::2]
    couples = list(zip(men, women, strict=False))
    home = {rng.choice(couples[at]): rng.choice(couples[:at]) for at in range(1, len(couples))}
    parent = {(p, q) for p in home for q in home[p]}
    child = {(q, p) for p, q in parent}
    spouse = {*couples, *((w, m) for m, w in couples)}
    sibling = {(p, q) for p in home for q in home if p != q and home[p] == home[q]}
    truth = {"parent": parent, "child": child, "spouse": spouse, "sibling": sibling}
    for wide, male, female in (
        ("parent", "father", "mother"),
        ("child", "son", "daughter"),
        ("spouse", "husband", "wife"),
        ("sibling", "brother", "sister"),
    ):
        truth[male] = {pair for pair in truth[wide] if pair[1] in men}
        truth[female] = truth[wide] - truth[male]
    facts = [(s, r, o) for r in rng.sample(sorted(truth), 7) for s, o in sorted(truth[r])]
    facts = rng.sample(facts, len(facts) // 3)
    store = held.add({"g.csv": "\n".join(["subject,relation,object", *map(",".join, facts)])}).store

    assert entailed(held)
    for key, relation in held.relations.items():
        assert set(held.pairs(key)) <= truth[relation.label]
        if relation.label in ("parent", "child", "spouse", "sibling"):
            linked = {pair for s, _, o in facts for pair in ((s, o), (o, s))}
            assert set(held.pairs(key)) == linked & truth[relation.label]
        found = [Fact(s, key, o) for s, o in store.follow(None, Step(key))]
        for cited in cite(as_stated(found, store), store):
            assert facts[cited.row - 2] == (cited.subject, cited.relation, cited.object)
