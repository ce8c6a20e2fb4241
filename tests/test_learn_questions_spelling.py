"""Values come as their files write them, if the examples' answers are written so."""

import json

import pytest

from askfacts import Memory
from askfacts.store import SqliteStore
from tests.test_learn_questions import BOATS, ROPE, TONS, UNSEEN, write_moorings

QUESTION = f"how much rope for {UNSEEN}"
METRES = {boat: TONS[boat] * (10 if "km" in ROPE[boat] else 1) for boat in BOATS}


def write_triples(folder):
    path = folder / "moorings.jsonl"
    facts = ({"subject": boat, "relation": "line", "object": ROPE[boat]} for boat in BOATS)
    path.write_text("\n".join(map(json.dumps, facts)))
    return path


def examples(answers):
    return [(f"how much rope for {boat}", [answers[boat]]) for boat in BOATS[:8]]


@pytest.mark.parametrize("write", [write_moorings, write_triples])
def test_a_looked_up_value_is_its_cell_until_a_reset(write, tmp_path):
    with Memory() as memory:
        memory.add(path := write(tmp_path))
        memory.learn_questions(examples(ROPE))
        answer = memory.ask(QUESTION)
        assert answer.values == memory.chat().ask(QUESTION).values == [ROPE[UNSEEN]]
        assert answer.evidence[0].object == METRES[UNSEEN]
        (total,) = memory.ask("what is the total line?", min_confidence=0).values
        assert not isinstance(total, str)

        path.write_text(path.read_text().replace(ROPE[UNSEEN], "7.5 km"))
        memory.add(path)
        assert memory.ask(QUESTION).values == ["7.5 km"]
        memory.reset_learning("questions")
        assert memory.ask(f"what is the line of {UNSEEN}?").values == [7500]


def test_plain_examples_keep_values_plain_and_so_does_damage(tmp_path, caplog):
    with Memory(tmp_path / "m.db") as memory:
        memory.add(write_moorings(tmp_path))
        memory.learn_questions(examples(METRES))
        assert memory.ask(QUESTION).values == [METRES[UNSEEN]]
    store = SqliteStore(tmp_path / "m.db")
    store.put("questions/spelling", {"types": b"junk"})
    store.close()
    with Memory(tmp_path / "m.db") as memory:
        assert memory.ask(QUESTION).values == [METRES[UNSEEN]]
    assert "how the examples write their answers cannot be read" in caplog.text


def test_a_flag_is_its_cell_however_it_is_asked_for(tmp_path):
    insured = {boat: "是否"[at % 2] for at, boat in enumerate(BOATS)}
    path = tmp_path / "boats.csv"
    path.write_text("\n".join(["名称,投保", *map(",".join, insured.items())]), "utf-8")
    with Memory() as memory:
        memory.add(path)
        memory.learn_questions([(f"{boat}投保了吗？", [insured[boat]]) for boat in BOATS[:8]])
        for boat in BOATS[-2:]:
            assert memory.ask(f"{boat}投保了吗？").values == [insured[boat]]


def test_the_namesake_that_is_typed_in_full_answers_first(tmp_path):
    homes = {"Tern": "Skarvik", "Tern (1931)": "Vantry", "Auk (1950)": "Ness", "Auk": "Holm"}
    homes |= {boat: f"Quay {boat[::-1]}" for boat in BOATS[:8]}
    with Memory() as memory:
        memory.add([(boat, "berth", home) for boat, home in homes.items()], name="berths")
        memory.learn_questions([(f"where does {b} kip", [homes[b]]) for b in BOATS[:8]])
        for boat in ("Tern", "Auk"):
            assert memory.ask(f"where does {boat} kip", min_confidence=0).values[0] == homes[boat]
