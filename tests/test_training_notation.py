import pytest
from click.testing import CliRunner

from askfacts.plans import Executor, plain
from training import check
from training.catalogue import Catalogue, PlanError
from training.corpora import written
from training.corpora.cache import from_json, to_json
from training.notation import parse

CLINIC = """\
table vets
vet_id|full name|speciality|hired|boss_id>vets
1|Ingrid Sand|surgery|2014-05-02|
2|Tomas Okoro|dentistry|2019-11-18|1
3|Mei Tanaka|surgery|2021-01-07|2

table visits
visit_id|vet_id>vets|visit date|fee|insured|from
11|2|2023-03-09|85.5|yes|Leeds
12|2|2024-06-01|40|no|York
13|3|2023-12-31|40|yes|Leeds

triples
Biscuit|type|dog
Rufus|type|dog
Max|type|dog
Biscuit|sired by|Rufus
Rufus|sired by|Max

questions
= T("Tomas Okoro").hired
When did Tomas Okoro join?
table of start dates for okoro
= visits.sum(fee)
What did all visits cost?
= T("Rufus").sired_by
Who sired Rufus?
= unknown
What does Tomas Okoro earn?
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    (folder / "clinic.txt").write_text(CLINIC, "utf-8")
    return folder


@pytest.fixture(scope="module")
def catalogue(folder):
    return Catalogue(written.read(folder / "clinic.txt").store())


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ('T("Mei Tanaka").boss_id.speciality', ["dentistry"]),
        ('T("2", kind=vets).visits__vet_id.count()', [2]),
        ('T("Ingrid Sand").closure(vets__boss_id)', ["Mei Tanaka", "Tomas Okoro"]),
        ('T("Max").rev__sired_by', ["Rufus"]),
        ("dog.where(lacks(sired_by))", ["Max"]),
        ('vets.where(speciality == T("Mei Tanaka").speciality)', ["Ingrid Sand"]),
        ('vets.where(hired >= D("2019"), speciality != "surgery")', ["Tomas Okoro"]),
        ('vets.where(hired == D("2010s") and has(boss_id))', ["Tomas Okoro"]),
        ('vets.where(starts(full_name, "ing") or boss_id == "Tomas Okoro").count()', [2]),
        ("vets.top(count(visits__vet_id))", ["Tomas Okoro"]),
        ("vets.bottom(hired, nth=2)", ["Tomas Okoro"]),
        ('visits.where(visit_date == D("2023-12"), insured).vet_id', ["Mei Tanaka"]),
        ("visits.where(fee > visits.mean(fee)).from", ["Leeds"]),
        ("visits.where(50 > fee).count()", [2]),
        ("visits.fee.sum()", [165.5]),
        ("visits.max(fee) - visits.min(fee)", [45.5]),
        ("visits.group(from_).show(it, sum(fee))", [("Leeds", 125.5), ("York", 40)]),
        ("visits.figures(min(fee), count())", [(40, 3)]),
        ("visits.where(between(fee, 90, 99)).exists()", [False]),
    ],
)
def test_a_written_plan_gives_its_answer(catalogue, notation, expected):
    plan = parse(notation, catalogue)
    rows = sorted(plain(Executor(catalogue.store).run(plan), catalogue.store))
    assert rows == [row if isinstance(row, tuple) else (row,) for row in expected]
    assert from_json(to_json(plan)) == plan


@pytest.mark.parametrize(
    ("notation", "reason"),
    [
        ("vets.salary", "no column or relation is called salary"),
        ("vets.fee", "cannot be followed from vets"),
        ('T("Nobody").hired', "nothing is called 'Nobody'"),
        ("vets.sum(speciality)", "needs numbers"),
        ('vets.where(hired > D("2023-13"))', "not a date"),
        ("vets.where(", "not a Python expression"),
        ('print("hello")', "not a set"),
    ],
)
def test_a_faulty_plan_is_refused_with_the_reason(catalogue, notation, reason):
    with pytest.raises(PlanError, match=reason):
        parse(notation, catalogue)


def test_wordings_share_a_group_and_unknown_has_no_plan(folder):
    examples = written.load("clinic", folder).examples
    assert [(e.group, len(e.plans)) for e in examples] == [(0, 1), (0, 1), (1, 1), (2, 1), (3, 0)]


def test_check_names_the_line_of_each_failure_and_empty_result(tmp_path):
    path = tmp_path / "clinic.txt"
    path.write_text(CLINIC + "= vets.pay\nPay?\n= visits.where(fee > 99)\nDear visits\n", "utf-8")
    result = CliRunner().invoke(check.main, [str(path)])
    line = CLINIC.count("\n") + 1
    assert result.exit_code == 1
    assert f"clinic.txt:{line}: no column or relation is called pay" in result.output
    assert f"clinic.txt:{line + 2}: empty result" in result.output
