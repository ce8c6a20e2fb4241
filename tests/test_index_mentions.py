"""Name matching against a real store."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.facts import Kind, Relation, ValueType
from askfacts.index import find_mentions, keys_of
from askfacts.store import Derived, SqliteStore, Statements
from askfacts.text import Encoder, split, text_of


def store_of(**tables):
    """Each table is a list of names, or of rows whose `name` names them and `alias` calls them."""
    ids, names, kinds_of, calls, columns = [], [], [], [], {}
    for kind, rows in tables.items():
        for number, row in enumerate(rows, 1):
            row = {"name": row} if isinstance(row, str) else row
            thing = len(ids)
            ids.append(f"{kind}/{number}")
            names.append(row["name"])
            kinds_of.append((kind,))
            calls += [(row["name"], thing, True), (str(number), thing, False)]
            for header, value in row.items():
                if header == "alias":
                    calls.append((value, thing, False))
                    continue
                relation = Relation(f"{kind}.{header}", header, header, ValueType.TEXT, 0, 0, 0)
                column = columns.setdefault(relation.key, Statements(relation))
                column.subjects.append(thing)
                column.objects.append(value)
                column.places.append(0)
                column.rows.append(number)
    kinds = [Kind(kind, kind, 0, names=(f"{kind}.name",)) for kind in tables]
    store = SqliteStore(None)
    store.rebuild(
        Derived(ids, names, kinds_of, kinds, [("test", None)], columns.values(), calls), keys_of
    )
    return store


def found(store, question, encoder=None, least=0.0):
    """(typed text, stored name, match) for each mention."""
    tokens = split(question)
    return [
        (text_of(tokens[each.start : each.end]), each.name, each.match)
        for each in find_mentions(store, tokens, encoder)
        if each.score >= least
    ]


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


@pytest.mark.parametrize(
    ("name", "typed", "match"),
    [
        ("Renée Öztürk", "renee ozturk", "exact"),
        ("ZT-220", "zt220", "exact"),
        ("ZT220", "ＺＴ ２２０", "exact"),
        ("Marks & Sons", "marks and sons", "exact"),
        ("CoolingTower", "cooling tower", "exact"),
        ("Bob's Diner", "bobs diner", "exact"),
        ("Bobs Diner", "Bob’s Diner", "exact"),
        ("It's Late", "it's late", "exact"),
        ("Sales Representative", "sales rep", "partial"),
        ("St. John", "st john", "exact"),
        ("C++", "c++", "exact"),
        ("1,000 Islands", "1000 islands", "exact"),
        ("林黛玉", "林黛玉", "exact"),
        ("红楼梦", "紅樓夢", "exact"),
        ("Genesis (band)", "genesis", "alias"),
        ("The Kinks", "kinks", "alias"),
        ("Sting, The (1973)", "Sting", "alias"),
        ("Battery", "batteries", "inflected"),
        ("Garden Tools", "garden tool", "inflected"),
        ("Ingrid Halvorsen", "Halvorsen", "partial"),
        ("Ingrid Marie Halvorsen", "Ingrid Halvorsen", "partial"),
        ("Halvorsen, Ingrid", "Ingrid Halvorsen", "partial"),
        ("Bank of Upper Wold", "Bank of Upper", "partial"),
        ("林黛玉", "黛玉", "partial"),
        ("远景科技有限公司", "远景科技", "partial"),
        ("列夫·托尔斯泰", "托尔斯泰", "partial"),
        ("Halvorsen", "Halvorson", "typo"),
        ("Halvorsen", "Havlorsen", "typo"),
        ("Halvorsen", "Halvrsen", "typo"),
        ("Ingrid Halvorsen", "ingrid halvorssen", "typo"),
        ("远景科技有限公司", "远景科枝有限公司", "typo"),
        ("Netherlands", "Holland", "translated"),
        ("Netherlands", "Dutch", "translated"),
        ("UK", "United Kingdom", "translated"),
        ("Germany", "德國", "translated"),
        ("USA", "the us", "translated"),
        ("United States", "US", "translated"),
        ("美国", "USA", "translated"),
        ("London", "伦敦", "translated"),
    ],
)
def test_forgives(name, typed, match):
    store = store_of(items=[name, "Something Else"])
    assert found(store, f"what about {typed}?") == [(typed, name, match)]


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("ZT-220", "price of ZT-221"),
        ("ZT220", "price of ZT221"),
        ("ZT-220", "price of ZT-2200"),
        ("Apollo 11", "who flew Apollo 12"),
        ("Henry VIII", "who was Henry VII"),
        ("1-23", "where is 12-3"),
        ("C", "who knows C++"),
        ("A+", "who has A- blood"),
        ("Island", "what is land worth"),
        ("Lord of the Flies", "which of the two"),
        ("Zambia", "capital of Gambia"),
        ("Bolt", "price of a Belt"),
        ("Halvorsen", "who is Holvorson"),
        ("北京大学", "南京大学的校长"),
        ("IN", "who lives in town"),
        ("He", "where does he live"),
        ("No", "who has no manager"),
        ("A", "show a grade"),
    ],
)
def test_does_not_pass_off_another_name(name, question):
    assert found(store_of(items=[name]), question, least=0.5) == []


def test_a_code_spelled_like_a_function_word_matches_in_its_own_case():
    assert found(store_of(items=["IN", "He"]), "is He in IN?") == [
        ("He", "He", "exact"),
        ("IN", "IN", "exact"),
    ]


def test_namesakes_come_together_and_apart_from_other_kinds_and_worse_matches():
    store = store_of(staff=["Kim Lund"] * 150 + ["Kim Lund Berg"], clients=["kim lund"])
    mentions = find_mentions(store, split("Kim Lund's desk"))
    assert {(m.kind, len(m.things), m.same_case, m.end) for m in mentions} == {
        ("staff", 150, True, 2),
        ("clients", 1, False, 2),
    }


def test_a_partial_name_gives_all_it_fits_and_scores_less_for_more():
    store = store_of(staff=["Kim Lund", "Eva Lund", "Ola Berg"])
    (shared,), (single,) = (find_mentions(store, split(name)) for name in ("Lund", "Berg"))
    assert (shared.things, single.things) == ((0, 1), (2,))
    assert shared.score < single.score


def test_an_unknown_surname_stays_uncovered_and_casts_doubt():
    store = store_of(staff=["Ingrid Halvorsen"])
    (alone,) = find_mentions(store, split("Where is Ingrid today?"))
    (other,) = find_mentions(store, split("Where is Ingrid Baker today?"))
    assert (other.start, other.end) == (2, 3)
    assert other.score < alone.score / 2


def test_an_exact_match_gets_no_typo_match():
    assert found(store_of(a=["Marten"], b=["Martin"]), "Marten") == [("Marten", "Marten", "exact")]


def test_nested_names_overlap():
    store = store_of(schools=["东岭大学", "东岭大学法学院"])
    assert [typed for typed, _, _ in found(store, "东岭大学法学院在哪")] == [
        "东岭大学法学院",
        "东岭大学",
    ]


def test_a_value_comes_with_its_case_variants():
    store = store_of(jobs=[{"name": "x1", "state": "Open"}, {"name": "x2", "state": "OPEN"}])
    (mention,) = find_mentions(store, split("open ones"))
    assert (mention.relation, set(mention.values), mention.things) == (
        "jobs.state",
        {"Open", "OPEN"},
        (),
    )


def test_numbers_match_keys_but_not_inside_a_word():
    store = store_of(jobs=["Paint", "Sand"])
    assert found(store, "job 2") == [("2", "2", "key")]
    assert found(store, "the 2nd job") == []


def test_a_code_is_translated_only_in_a_column_of_its_class():
    def with_codes(*codes):
        return store_of(sites=[{"name": f"s{n}", "place": code} for n, code in enumerate(codes)])

    assert found(with_codes("CA", "JP", "FR"), "Canada") == [("Canada", "CA", "translated")]
    assert found(with_codes("CA", "TX", "NY"), "Canada") == []
    assert found(with_codes("CA", "TX", "NY"), "California") == [("California", "CA", "translated")]
    assert found(with_codes("M", "F", "X"), "女性") == [("女性", "F", "translated")]
    assert found(with_codes("M", "S", "L"), "men") == []
    assert found(store_of(airports=[{"name": "Rhein-Main", "alias": "FRA"}]), "France") == []


def test_a_typo_is_found_among_many_names_with_the_same_words():
    names = [f"Ingrid Fill{n}" for n in range(150)] + [f"Fill{n} Larsen" for n in range(150)]
    store = store_of(staff=[*names, "Ingrid Larsen"])
    assert found(store, "Ingrid Larsne") == [("Ingrid Larsne", "Ingrid Larsen", "typo")]


def test_chinese_matches_a_category_by_meaning_and_english_does_not(encoder):
    groups = ["Furniture", "Vegetables", "Software", "Paris"] * 2
    store = store_of(goods=[{"name": f"g{n}", "group": group} for n, group in enumerate(groups)])
    assert found(store, "哪些商品是家具", encoder) == [("家具", "Furniture", "translated")]
    assert found(store, "哪些商品是水果", encoder) == []
    assert found(store, "里昂有什么", encoder) == []
    assert found(store, "which are veggies", encoder) == []


def test_an_unfamiliar_name_translates_no_vague_word(encoder):
    store = store_of(makes=["Fiat", "Gundog", "Ben Oyelaran"])
    assert found(store, "他名下作为司机打了几次", encoder) == []


def test_a_possessive_stays_outside_a_translated_name():
    assert found(store_of(lands=["秘鲁"]), "Peru's area") == [("Peru", "秘鲁", "translated")]


def test_an_everyday_word_is_no_typo(encoder):
    store = store_of(trees=["Alder"])
    assert found(store, "which is older", encoder) == []
    assert found(store, "where is aldre", encoder) == [("aldre", "Alder", "typo")]


def test_keeps_a_short_list_with_the_longest_name():
    store = store_of(**{f"t{n}": ["Red", "Fox"] for n in range(30)}, pubs=["Red Fox Inn"])
    mentions = find_mentions(store, split("Red Fox Inn"))
    assert len(mentions) == 24
    assert mentions[0].name == "Red Fox Inn"


def test_a_name_has_few_keys():
    assert len(keys_of("Ingrid Halvorsen")) == 3
    assert len(keys_of(" ".join(f"word{letter}" for letter in "abcdefghijk"))) <= 7
    assert keys_of("…") == keys_of("long " * 100) == []


PIECES = [
    "Ann",
    "é",
    "o",
    "12",
    "3.5",
    " 1,000 ",
    "红",
    "楼",
    " ",
    "-",
    "+",
    "#",
    "&",
    "'s ",
    ".",
    "(",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_any_name_typed_as_stored_is_found(pieces):
    name = "Zed" + "".join(pieces)
    mentions = find_mentions(store_of(items=[name]), split(f"where is {name} ?"))
    assert any(each.match == "exact" and each.things == (0,) for each in mentions)


SMALL = store_of(items=["Ann Lee", "红楼梦", "ZT-220", "C++", "A-"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "Lee", "ZT"]) | st.characters(), max_size=10))
def test_any_question_gives_spans_within_it(pieces):
    tokens = split("".join(pieces))
    for mention in find_mentions(SMALL, tokens):
        assert 0 <= mention.start < mention.end <= len(tokens)
        assert 0 < mention.score <= 1
