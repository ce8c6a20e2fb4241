"""A slice of `benchmarks/fuzz.py`, with another seed than the published run's."""

from askfacts import Memory
from benchmarks import fuzz


def test_generated_cells_crash_nothing(tmp_path):
    tally = fuzz.fuzz_cells(range(10), 1, tmp_path)
    assert not tally.crashes and tally.outcomes["stored"]


def test_generated_questions_crash_nothing():
    tally = fuzz.fuzz_questions(range(15), 1)
    assert not tally.crashes and tally.outcomes["unknown"]


def test_a_crash_is_counted():
    tally = fuzz.Tally()
    tally.attempt(7, int, "seven")
    assert list(tally.crashes.values()) == [7] and not tally.report("numbers")


def test_long_runs_of_digits_or_marks_do_not_stall_an_add():
    """A pattern that backtracks would take hours over these."""
    notes = ["7" * 900_000 + " x", "@" * 900_000 + " x", "a", "b", "c"]
    with Memory() as memory:
        assert memory.add([{"note": note} for note in notes], name="notes").facts == len(notes)
