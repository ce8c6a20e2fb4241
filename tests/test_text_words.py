import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.text import is_function_word, normalise, split, stem, words_of


@pytest.mark.parametrize(
    ("text", "norm"),
    [
        ("Crème BRÛLÉE", "creme brulee"),
        ("Cre\u0300me", "creme"),
        ("Straße Øst Łódź", "strasse ost lodz"),
        ("ＡＢＣ１２３？", "abc123?"),
        ("醫學院", "医学院"),
        ("it’s\u00a0so\u200b", "it's so"),
        ("서울 がっこう", "서울 がっこう"),
    ],
)
def test_normalise(text, norm):
    assert normalise(text) == norm


def test_split_gives_each_kind_of_token():
    assert [(token.text, token.kind) for token in split("O'Neil's A320 cost $1,200.5，对吗")] == [
        ("O'Neil", "word"),
        ("'s", "word"),
        ("A320", "word"),
        ("cost", "word"),
        ("$", "mark"),
        ("1,200.5", "number"),
        ("，", "mark"),
        ("对", "han"),
        ("吗", "han"),
    ]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text())
def test_tokens_point_into_the_text_in_order(text):
    end = 0
    for token in split(text):
        assert end <= token.start < token.end
        assert text[token.start : token.end] == token.text
        assert normalise(token.norm) == token.norm
        end = token.end


@pytest.mark.parametrize(
    "family",
    [
        "city cities",
        "direct directs directed director directing",
        "movie movies",
        "order orders ordered",
        "supply supplies supplier supplied",
        "ship shipped shipping shipper",
        "write wrote writer written",
        "address addresses",
        "status statuses",
        "person people",
    ],
)
def test_inflections_share_a_stem(family):
    assert len({stem(word) for word in family.split()}) == 1


@pytest.mark.parametrize("pair", ["news new", "red ring", "count country", "manager man"])
def test_other_words_do_not(pair):
    assert len({stem(word) for word in pair.split()}) == 2


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("unitPrice", "unit price"),
        ("unit_price", "unit price"),
        ("UNIT-PRICE", "unit price"),
        ("userIDs", "user ids"),
        ("HTTPStatus", "http status"),
        ("Weight (kg)", "weight kg"),
        ("单价", "单价"),
    ],
)
def test_words_of(header, words):
    assert words_of(header) == words


def test_negations_and_comparisons_are_not_function_words():
    assert all(map(is_function_word, ["the", "which", "please", "的", "什么"]))
    assert not any(map(is_function_word, ["not", "no", "without", "most", "before", "不", "最"]))
