"""Words for relatives say more than most: a grandmother is a parent's mother, and a woman."""

import re
from collections.abc import Sequence
from itertools import pairwise

from askfacts.facts import Step
from askfacts.ingest.entailment import meaning_in
from askfacts.ingest.meanings import meaning_of
from askfacts.plans import Compare, Plan
from askfacts.plans.trees import parts_of_type
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import phrases_of
from askfacts.reader.rewording import reworded
from askfacts.text import singular
from askfacts.text.language import LANGUAGES, any_of, language


def with_relatives_spelt(clues: Clues) -> Clues:
    """With a relative whom the data gives only in two steps put as those steps."""
    for words in (language(code)["relatives"] for code in LANGUAGES):
        for pattern, wording in words["forms"]:
            found = re.search(pattern.format(term=f"({any_of(words['steps'])})"), clues.question)
            if found and _needs_steps(found[1], steps := words["steps"][found[1]].split(), clues):
                return reworded(clues, *found.span(), wording.format(*steps))
    return clues


def ignores_sex(plan: Plan, clues: Clues) -> bool:
    """Daughters are asked for, and all the children are given."""
    relations = clues.atlas.schema.relations
    links = ((step, meaning_in(relations[step.relation])) for step in parts_of_type(plan, Step))
    meant = [(each[0], step.inverse == each[1]) for step, each in links if each]
    if not meant or parts_of_type(plan, Compare):
        return False
    words = [singular(token.norm) for token in clues.tokens]
    pairs = ("".join(pair) for pair in pairwise(words) if not pair[0].isascii())
    said = {
        found[0] for word in (*filter(str.isascii, words), *pairs) if (found := meaning_of(word))
    }
    # A wife is nearly always the only spouse.
    wanted = {each.object_sex() for each in said if each.within not in (None, "spouse")}
    return bool(
        wanted - {None, *(meaning.object_sex() for meaning, is_forward in meant if is_forward)}
    )


def _needs_steps(term: str, steps: Sequence[str], clues: Clues) -> bool:
    """Whether the memory has both steps, and no link of that name for anyone in the question."""
    if any(term in mention.name.lower() for mention in clues.mentions if mention.score > 0.8):
        return False
    called = {r.key: {*map(singular, phrases_of(r))} for r in clues.atlas.relations}
    if not all(any(singular(step) in names for names in called.values()) for step in steps):
        return False
    stated = clues.atlas.store.steps({thing for m in clues.mentions for thing in m.things[:10]})
    return not any(Step(key) in stated for key in called if singular(term) in called[key])
