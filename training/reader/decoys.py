"""Add the false mentions that a large memory brings, which small collections lack.

Among thousands of names, "far" is some airport's code, "time" a title and 5 a key.
"""

from dataclasses import replace
from random import Random

from askfacts.facts import ValueType
from askfacts.index import Mention
from askfacts.reader.clues import Clues
from askfacts.text import is_function_word


def with_decoys(clues: Clues, random: Random) -> Clues:
    named = {i for m in clues.mentions if m.score > 0.5 for i in range(m.start, m.end)}
    free = [i for i, t in enumerate(clues.tokens) if i not in named and t.kind != "mark"]
    words = [i for i in free if clues.tokens[i].kind == "word"]
    decoys = [
        _decoy(clues, random, i, i + 1, "key", 0.7, True)
        for i in free
        if clues.tokens[i].text.isdigit()
        and len(clues.tokens[i].text) < 5
        and random.random() < 0.5
    ]
    for i in random.sample(words, min(len(words), random.choice([0, 1, 1, 2, 3]))):
        token = clues.tokens[i]
        if is_function_word(token.norm):
            how = "exact", 0.3, random.random() < 0.5
        elif random.random() < 0.65:
            how = "partial", random.uniform(0.15, 0.6), token.text.istitle()
        else:
            is_code = len(token.text) < 5 and token.text.islower()
            how = "exact", 0.8 if is_code else 1.0, not token.text.islower()
        end = i + 1 + (i + 1 in words and random.random() < 0.15)
        decoys.append(_decoy(clues, random, i, end, *how))
    for real in clues.mentions:
        if real.match == "exact" and random.random() < 0.3:
            # Part of a longer name elsewhere, or a name copied into another table.
            start = random.randrange(real.start, real.end)
            score = random.uniform(0.2, 0.65)
            decoys.append(_decoy(clues, random, start, real.end, "partial", score, real.same_case))
            if real.things and random.random() < 0.3:
                copy = _decoy(clues, random, real.start, real.end, "exact", 1.0, real.same_case)
                decoys += [copy] if copy and copy.relation else []
    mentions = [*clues.mentions, *filter(None, decoys)]
    return replace(clues, mentions=sorted(mentions, key=lambda m: (m.start, -m.end, -m.score)))


def _decoy(
    clues: Clues, random: Random, start: int, end: int, match: str, score: float, same_case: bool
) -> Mention | None:
    schema, how = clues.atlas.schema, ("\0", match, score, same_case)
    texts = [r.key for r in schema.relations.values() if r.type is ValueType.TEXT]
    if texts and match != "key" and random.random() < 0.5:
        return Mention(start, end, (), None, random.choice(texts), ("\0",), *how)
    kinds = [key for key, kind in schema.kinds.items() if kind.count and not kind.mediator]
    if not kinds:
        return None
    store, kind = clues.atlas.store, random.choice(kinds)
    taken = {thing for mention in clues.mentions for thing in mention.things}
    members = [thing for thing in store.select(kind, limit=40) if thing not in taken]
    things = random.sample(members, min(len(members), 1 + 2 * (match == "partial" and score < 0.4)))
    return Mention(start, end, tuple(things), kind, None, (), *how) if things else None
