"""Facts that are given one at a time, by `add(facts=...)`."""

import pytest

from askfacts import AskFactsError, Memory
from askfacts.formats.limits import MAX_CELL
from askfacts.ingest import update


def boats(folder, name, rows):
    (path := folder / f"{name}.csv").write_text("boat_id,name,length,port\n" + rows)
    return path


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "askfacts.db") as opened:
        opened.add(boats(tmp_path, "boats_north", "1,Gull,12,Bergen\n2,Tern,9,Bodo\n"))
        yield opened


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        (("Tern", "draught", float("nan")), "nan is not a finite number"),
        (("Tern", "draught", float("-inf")), "-inf is not a finite number"),
        ((float("nan"), "draught", 2), "nan is not a finite number"),
        (("Tern", "note", "x" * (MAX_CELL + 1)), "a value is longer than 1,000,000"),
        (("x" * (MAX_CELL + 1), "note", "odd"), "a value is longer than 1,000,000"),
        (("Tern", "note", "\ud83d"), "text holds half a character"),
    ],
)
def test_a_value_that_cannot_be_kept_is_refused_and_nothing_changes(memory, fact, message):
    before = memory.path.read_bytes()
    beside = boats(memory.path.parent, "boats_south", "3,Skua,7,Hull\n")
    with pytest.raises(AskFactsError, match=f"fact 2: {message}"):
        memory.add(beside, facts=[("Gull", "draught", 1.5), fact])
    assert memory.path.read_bytes() == before


@pytest.mark.parametrize(
    "south", ["3,Skua,7,Hull\n4,Auk,8,Oban\n", "1,Skua,7,Hull\n2,Auk,8,Oban\n"]
)
@pytest.mark.parametrize("patched_from", [0, update.PATCHED_FROM])
def test_a_fact_about_an_id_keeps_its_row_when_a_file_joins(
    memory, monkeypatch, south, patched_from
):
    def skippered(by):
        return memory.ask(f"Which boat has skipper {by}?").values

    monkeypatch.setattr(update, "PATCHED_FROM", patched_from)
    memory.add(facts=[("boats_north/1", "skipper", "Ada")])
    memory.add(boats(memory.path.parent, "boats_south", south))
    assert memory.show("Gull")[0].id.startswith("boats/")
    assert skippered("Ada") == ["Gull"]
    memory.add(facts=[("boats_north/2", "skipper", "Bruno")])
    assert skippered("Bruno") == ["Tern"]
    memory.remove(facts=[("boats_north/1", "skipper", "Ada")])
    assert skippered("Ada") == []
    memory.remove("boats_south.csv")
    assert skippered("Bruno") == ["Tern"]


def test_an_id_that_two_files_could_have_given_finds_neither_row(memory, tmp_path):
    (tmp_path / "other").mkdir()
    memory.add(boats(tmp_path / "other", "boats_north", "1,Skua,7,Hull\n2,Auk,8,Oban\n"))
    memory.add(facts=[("boats_north/1", "skipper", "Ada")])
    assert {"Gull", "Skua"}.isdisjoint(memory.ask("Which boat has skipper Ada?").values)
