"""However a memory came by its sources, it equals one built afresh from those that are left."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from test_patches import held

from askfacts import Memory
from askfacts.facts import InputError
from askfacts.ingest import update

PEOPLE = ["Ada Byron", "Bo Chen", "Cy Young", "李娜"]
TEAMS = ["Red Kites", "Blue Jays", "Grey Owls"]
people, teams = st.sampled_from(PEOPLE), st.sampled_from(TEAMS)
team_ids = st.integers(1, 3)
amounts = st.sampled_from(["", "7", "12.5", "n/a"])
triples = st.tuples(people, st.sampled_from(["knows", "admires"]), people | teams)


def table(header, *columns, keyed=False):
    rows = st.lists(
        st.tuples(*columns), min_size=1, max_size=4, unique_by=(lambda r: r[0]) if keyed else None
    )
    return rows.map(lambda rows: "".join(f"{','.join(map(str, r))}\n" for r in [[header], *rows]))


staff = table("person_id,name,team_id", st.integers(1, 5), people, team_ids, keyed=True)
FILES = {
    "teams.csv": table("team_id,name,budget", team_ids, teams, amounts, keyed=True),
    "people.csv": staff,
    "more people.csv": staff,  # the same header, and perhaps the same people
    "gifts.csv": table("person,amount", people, amounts),  # no key, and perhaps equal rows
    "ties.csv": table("subject,relation,object", people, st.just("knows"), people),
    "ties.nt": triples.map(
        lambda triple: " ".join(f"<urn:x:{part.replace(' ', '_')}>" for part in triple) + " .\n"
    ),
}
MAPPINGS = ["", '[kinds.teams]\nsynonyms = ["squad"]', '[kinds.gifts]\nlabel = "presents"']


def contents(memory):
    schema = memory.schema()
    return (
        [source[:-1] for source in memory.sources()],  # all but the time of adding
        schema,
        memory.mapping(),
        [memory.show(name, limit=None) for name in PEOPLE + TEAMS],
    )


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name).resolve()
        self.mapping = self.folder / "mapping.toml"
        self.mapping.write_text("")
        self.memory = Memory(self.folder / "memory.db")
        self.memory.add(mapping=self.mapping)
        self.files, self.facts = set(), []

    def teardown(self):
        self.memory.close()
        self.temporary.cleanup()

    @rule(names=st.sets(st.sampled_from(list(FILES)), min_size=1, max_size=3), data=st.data())
    def add_or_change(self, names, data):
        paths = [self.folder / name for name in sorted(names)]
        for path in paths:
            path.write_text(data.draw(FILES[path.name]), "utf-8")
        self.memory.add(*paths)
        self.files.update(paths)

    @precondition(lambda self: self.files)
    @rule(data=st.data())
    def remove(self, data):
        path = data.draw(st.sampled_from(sorted(self.files)))
        path.unlink()
        self.memory.remove(path)
        self.files.remove(path)

    @rule(fact=triples)
    def add_fact(self, fact):
        self.memory.add(facts=[fact])
        self.facts += [fact] * (fact not in self.facts)

    @precondition(lambda self: self.facts)
    @rule(data=st.data())
    def remove_fact(self, data):
        fact = data.draw(st.sampled_from(self.facts))
        self.memory.remove(facts=[fact])
        self.facts.remove(fact)

    @rule(text=st.sampled_from(MAPPINGS))
    def remap(self, text):
        self.mapping.write_text(text)
        self.memory.add(mapping=self.mapping)

    @rule()
    def fail_halfway(self):
        with pytest.raises(InputError):
            self.memory.add([("Bo Chen", "knows", "Nobody")], name="lost", facts=[("", "", "")])

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = Memory(self.memory.path)

    @invariant()
    def equals_a_fresh_memory(self):
        with Memory() as fresh:
            fresh.add(*sorted(self.files, reverse=True), facts=self.facts, mapping=self.mapping)
            assert self.seen(self.memory) == self.seen(fresh)

    seen = staticmethod(contents)


class PatchedHistory(History):
    """As if it were large. Things keep their numbers then, so they may come in another order."""

    def __init__(self):
        self.patching = pytest.MonkeyPatch()
        self.patching.setattr(update, "PATCHED_FROM", 0)
        super().__init__()

    def teardown(self):
        self.patching.undo()
        super().teardown()

    def seen(self, memory):
        return [source[:-1] for source in memory.sources()], held(memory._open())


TestHistory, TestPatchedHistory = History.TestCase, PatchedHistory.TestCase
TestHistory.settings = TestPatchedHistory.settings = settings(
    max_examples=25, stateful_step_count=15, deadline=None, derandomize=True, database=None
)
