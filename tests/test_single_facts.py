"""Facts that are given one at a time, by `add(facts=...)`."""

import pytest

from askfacts import AskFactsError, Memory
from askfacts.formats.limits import MAX_CELL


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
