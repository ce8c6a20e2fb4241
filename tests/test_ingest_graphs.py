"""What is understood of triples."""

import pytest

from askfacts import ingest
from askfacts.facts import ValueType
from tests.ingesting import Held

E = "http://example.org/"
PREFIXES = f"""
    @prefix : <{E}> .
    @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix foaf: <http://xmlns.com/foaf/0.1/> .
    @prefix wd: <http://www.wikidata.org/entity/> .
    @prefix p: <http://www.wikidata.org/prop/> .
    @prefix ps: <http://www.wikidata.org/prop/statement/> .
    @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def turtle(tmp_path):
    return lambda text, **more: Held(tmp_path).add({"graph.ttl": PREFIXES + text, **more})


def test_identifiers_give_names_and_words_where_there_are_no_labels(turtle):
    held = turtle(":FeedPump a :RotaryPump ; :locatedIn :Boiler_Room ; :maxPressure 16 .")
    assert held.kinds[E + "RotaryPump"].label == "rotary pump"
    assert held.pairs(E + "locatedIn") == [("Feed Pump", "Boiler Room")]
    assert held.labelled("max pressure").type is ValueType.NUMBER


def test_english_is_shown_and_every_language_calls(turtle):
    held = turtle(':c1 a :Land ; rdfs:label "Frankreich"@de, "France"@en, "法国"@zh .')
    assert held.called("法国") == held.called("Frankreich") == ["France"]


def test_names_from_parts_and_from_a_relation_about_the_class(turtle):
    held = turtle("""
        :p1 a :Person ; foaf:givenName "Ada" ; foaf:familyName "Lind" ; foaf:title "Dr" .
        :s1 a :Ship ; :shipName "Heron" ; :captainName "Ben" ; foaf:homepage <http://h.test/about> .
    """)
    assert held.names(E + "Person") == ["Ada Lind"]
    assert held.called("Dr") == []
    assert held.pairs("http://xmlns.com/foaf/0.1/homepage") == [("Heron", "http://h.test/about")]


def test_a_schema_gives_parents_words_and_units(turtle):
    held = turtle("""
        :Van rdfs:subClassOf :Vehicle ; rdfs:label "Furgão"@pt .
        :p7 rdfs:label "payload" ; rdfs:comment "The most that it carries, in kilograms." .
        :Rover a :Van ; :p7 900 .
    """)
    assert held.names(E + "Vehicle") == ["Rover"]
    assert held.kinds[E + "Van"].label == "van"
    assert held.labelled("payload").unit == "kilograms"


def test_two_vocabularies_for_one_class_count_together(turtle):
    held = turtle(":Ada a :Person . :Ben a :Person . :Cleo a foaf:Person .")
    (people,) = (kind for kind in held.kinds.values() if kind.label == "person")
    assert people.count == 3


def test_blank_nodes_are_mediators_and_a_second_copy_adds_nothing(turtle):
    text = ":Ada :job [ :employer :Kiln ; :pay 10 ], [ :employer :Moss ; :pay 10 ] ."
    held = turtle(text, **{"copy.ttl": PREFIXES + text})
    assert held.kinds[E + "job#node"].mediator
    assert held.total(E + "pay") == 20


def test_wikidata_statements_are_mediators_with_qualifiers(turtle):
    held = turtle("""
        wd:Q1 rdfs:label "Ada Lind"@en ; p:P108 wd:Q1-7a .
        wd:Q1-7a ps:P108 wd:Q2 ; pq:P580 "2012-03-01T00:00:00Z"^^xsd:dateTime .
        wd:Q2 rdfs:label "Kiln"@en .
    """)
    (job,) = (kind for kind in held.kinds.values() if kind.mediator)
    assert job.label == "employer"
    assert held.labelled("start time").examples == ("2012-03-01",)


def test_a_collection_states_each_member(turtle):
    held = turtle(":Atlas :author ( :Ada :Ben ) .")
    assert held.pairs(E + "author") == [("Atlas", "Ada"), ("Atlas", "Ben")]
    assert len(held.relations) == 1


def test_an_endless_collection_is_kept_as_it_is(turtle):
    held = turtle(":Atlas :author _:a . _:a rdf:first :Ada ; rdf:rest _:a .")
    assert held.summary.facts == 3


def test_only_an_existential_restriction_states_a_fact(turtle):
    held = turtle("""
        :Bicycle rdfs:subClassOf [ owl:onProperty :hasPart ; owl:someValuesFrom :Wheel ],
            [ owl:onProperty :hasPart ; owl:allValuesFrom :Component ] .
    """)
    assert held.pairs(E + "hasPart") == [("Bicycle", "Wheel")]


def test_plain_triples_are_typed_per_relation_and_have_names_and_classes(tmp_path):
    held = Held(tmp_path).add({
        "facts.csv": """
            subject,relation,object
            e1,label,Low Tide
            e1,alias,Ebb
            e1,instance of,film
            e1,year,1999
            e1,director,e2
            e2,label,Ada Lind
            """
    })  # fmt: skip
    assert held.names("film") == held.called("Ebb") == ["Low Tide"]
    assert held.pairs("year") == [("Low Tide", 1999)]
    assert held.pairs("director") == [("Low Tide", "Ada Lind")]


def test_a_relation_that_follows_two_names_describes_the_first(tmp_path):
    held = Held(tmp_path).add({
        "kin.txt": """
            Abe,Cal,father,Ash House,Ash House
            Abe,Dot,father,Ash House,Ash House
            Bea,Cal,mother,Elm House,Ash House
            Bea,Dot,mother,Elm House,Ash House
            Cal,Eli,father,Ash House,Ash House
            Fay,Eli,mother,Oak House,Ash House
            """
    })  # fmt: skip
    assert held.pairs("father") == [("Cal", "Abe"), ("Dot", "Abe"), ("Eli", "Cal")]
    assert ("Fay", "Oak House") in held.pairs(held.labelled("house").key)


def test_a_table_may_refer_to_the_things_of_a_graph(turtle):
    held = turtle(
        ':p1 a :Pump ; rdfs:label "Feed pump" . :p2 a :Pump ; rdfs:label "Drain pump" .',
        **{"repairs.csv": "machine,cost\nFeed pump,5\nFeed pump,7\nDrain pump,2"},
    )
    assert held.links()["repairs.machine"] == E + "Pump"
    assert held.called("feed pump") == ["Feed pump"]


def test_single_facts_speak_of_rows_and_can_be_taken_back(tmp_path):
    held = Held(tmp_path).add({"teas.csv": "id,name,price\n1,Sencha,4\n2,Assam,"})
    before = held.everything()
    facts = [("Assam", "price", "6"), ("Sencha", "shelf", "B4")]
    ingest.add_facts(held.store, facts)
    assert held.pairs("teas.price") == [("Assam", 6), ("Sencha", 4)]
    assert held.relations["shelf"].subjects == {"teas": 1}
    ingest.remove_facts(held.store, facts)
    assert held.everything() == before
