"""What a draft's facts make of the things at their ends: their names and kinds, or their end."""

from collections.abc import Callable, Iterable

from askfacts.facts import UNTYPED, Fact, Name, Node, Step, ThingId, ValueType
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.frames import token
from askfacts.ingest.graphs import other_names
from askfacts.ingest.notes import NAME_PART, Mark
from askfacts.ingest.patching.draft import Draft
from askfacts.ingest.patching.notebook import Notes, require
from askfacts.ingest.patching.rows import Rows
from askfacts.ingest.plumbing import DIGEST, may_mediate
from askfacts.ingest.vocabulary import is_iri, last_part, name_from
from askfacts.ingest.world import lineage
from askfacts.store import Outline, Patch
from askfacts.store.profiles import LONGEST_NAME

_MOST_NEIGHBOURS = 1000  # looked at for one step, when a thing gains or loses its label


class Things:
    def __init__(self, draft: Draft, notes: Notes, rows: Rows) -> None:
        self._draft, self._notes, self._rows = draft, notes, rows
        self._footing = notes.footing

    def speaks(self, steps: Iterable[Step]) -> bool:
        """Whether a thing with these steps is the subject of a triple."""
        keys = [key for key, inverse in steps if not inverse and key not in self._notes.tabular]
        stated = any(not self._draft.relation(key).entailed for key in keys)
        require(stated or not keys)
        return stated

    def check_unnoticed(self, *texts: str) -> None:
        """That no value or cell would be read otherwise, were there a subject of these names."""
        require(not self._notes.has(Mark.VALUE, texts[0]))
        self.check_unlinked(*texts)

    def check_unlinked(self, *texts: str) -> None:
        if self._footing.tabular:
            require(not self._notes.has(Mark.CELL, *map(token, (*texts, name_from(texts[0])))))

    def finish(self, patch: Patch) -> None:
        for thing, edited in list(self._draft.edited_steps.items()):
            old, steps = self._draft.stored(thing), tuple(self._draft.steps(thing))
            roles = {self._footing.roles.get(key) for key, inverse in edited if not inverse}
            new: Outline | None = old._replace(steps=steps)
            if thing < self._footing.first_own:
                require(roles.isdisjoint(("label", "alias", "type")))
            elif not steps or not old.steps or roles & {"label", "alias", "type"}:
                new = self._described(old, steps, roles, patch)
            if not self._rows.table_of(thing):
                self._check_no_mediator(thing)
            if not old.steps and not new:
                continue
            patch.touched.add(thing)
            if not new or set(steps) != set(old.steps) or new.name != old.name:
                patch.things[thing] = new

    def _having(self, thing: ThingId, role: str, ends: Callable[..., list[Node]]) -> list[Node]:
        keys = sorted(key for key, held in self._footing.roles.items() if held == role)
        return [end for key in keys for end in ends(thing, Step(key))]

    def _described(
        self, old: Outline, steps: tuple[Step, ...], roles: set[str | None], patch: Patch
    ) -> Outline | None:
        """A thing of the graph's own that comes, goes, or has other names."""
        draft, thing = self._draft, old.thing
        was, now = (self._having(thing, "label", e) for e in (draft.stored_ends, draft.ends))
        # Among several labels or classes, the order of their sources decides.
        require("label" not in roles or (len(was) < 2 and len(now) < 2))
        name = old.name if old.steps and was == now else str(now[0]) if now else name_from(old.id)
        kinds = old.kinds or self._kinds(thing)
        if "type" in roles and old.steps and steps:
            require(all(draft.before[f] == draft.after[f] for f in self._type_facts(thing)))
        if was != now:
            self._check_relabelled(old, steps, name, kinds)
        before = self._calls(old, old.name, was, draft.stored_ends) if old.steps else []
        after = self._calls(old, name, now, draft.ends) if steps else []
        require(before == after or not is_iri(old.id) or not self._is_twin(old.id))
        patch.names |= {call: False for call in before if call not in after}
        patch.names |= {call: True for call in after if call not in before}
        return Outline(thing, old.id, name, kinds, steps) if steps else None

    def _is_twin(self, identity: str) -> bool:
        return self._notes.has(Mark.TWIN, last_part(identity))

    def _type_facts(self, thing: ThingId) -> list[Fact]:
        roles = self._footing.roles
        return [f for f in self._draft.after if f.subject == thing and roles.get(f[1]) == "type"]

    def _kinds(self, thing: ThingId) -> tuple[str, ...]:
        classes = self._having(thing, "type", self._draft.ends)
        stated = tuple(dict.fromkeys(self._draft.stored(int(kind)).id for kind in classes))
        return lineage(stated, self._draft.schema.kinds)

    def _calls(
        self, thing: Outline, name: str, labels: list[Node], ends: Callable[..., list[Node]]
    ) -> list[Name]:
        aliases = labels + self._having(thing.thing, "alias", ends)
        texts = [name, *(other_names(thing.id, name, aliases) if aliases else ())]
        return [Name(t, thing.thing, None, t == name) for t in texts if len(t) <= LONGEST_NAME]

    def _check_relabelled(
        self, old: Outline, steps: tuple[Step, ...], name: str, kinds: tuple[str, ...]
    ) -> None:
        draft, roles = self._draft, self._footing.roles
        self.check_unnoticed(old.id, old.name or name, name)
        # Each kind is named by the best predicate that labels a member.
        edited = draft.edited_steps[old.thing]
        (*keys,) = {key for key, _ in edited if roles.get(key) == "label"}
        described = draft.schema.kinds
        require(all(key in described and [*described[key].names] == keys for key in kinds))
        if not self._having(old.thing, "label", draft.ends):
            require(not any(set(kind.parents) & set(kinds) for kind in described.values()))
        for step in (step for step in steps if not step.inverse):
            require(roles.get(step.relation) != NAME_PART)
            if draft.relation(step.relation).type is ValueType.THING and old.steps:
                neighbours = draft.ends(old.thing, step, _MOST_NEIGHBOURS)
                require(len(neighbours) < _MOST_NEIGHBOURS)
                for neighbour in map(int, neighbours):
                    if not self._rows.table_of(neighbour):
                        self._check_no_mediator(neighbour)

    def _check_no_mediator(self, thing: ThingId) -> None:
        """That it was none, and will be none."""
        draft, roles = self._draft, self._footing.roles
        old = draft.stored(thing)
        kinds = old.kinds or self._kinds(thing)
        require(not old.id.startswith(BLANK) and not kinds[0].endswith("#node"))
        if not may_mediate(old.id, () if kinds == (UNTYPED,) else kinds):
            return
        require(kinds == (UNTYPED,) and not DIGEST.search(old.id))
        steps = draft.steps(thing)
        labelled = any(roles.get(key) == "label" and not inverse for key, inverse in steps)
        speaking = any(
            not inverse and roles.get(key) in (None, NAME_PART) for key, inverse in steps
        )
        reached = self._footing.labelled and any(inverse for _, inverse in steps)
        require(labelled or not speaking or not reached)
