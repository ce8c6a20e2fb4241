"""Make a follow-up into a question that stands alone, by putting back what it leaves out.

A set has no name, so something that the reader knows stands in for it: its kind, or a member or
two. `askfacts.dialog.binding` then puts the set in that place in the plan.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from askfacts.dialog.graph import Node, place_span
from askfacts.dialog.history import Referent, Role
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.utterance import PLURAL, Utterance
from askfacts.dialog.words import Cue, form, plural, words
from askfacts.facts import UNTYPED, ThingId, ValueType
from askfacts.index import Mention
from askfacts.reader.clues import Clues
from askfacts.text import is_function_word, singular, split, stem, text_of

_LONGEST_NAME = 8  # tokens
_SAME_NOUN = 0.45  # a closeness from which a word is taken to be the referent's noun
_SLOT = "\x00"  # marks each end of a name while a question is put together


class Rewrite(NamedTuple):
    text: str
    pins: tuple[Mention, ...]  # the names in it, with the one thing that each means


def pinned(clues: Clues, pins: Sequence[Mention]) -> Clues:
    def is_free(start: int, end: int) -> bool:
        return all(end <= pin.start or pin.end <= start for pin in pins)

    mentions = [each for each in clues.mentions if is_free(each.start, each.end)]
    return replace(
        clues,
        mentions=sorted([*mentions, *pins], key=lambda each: (each.start, -each.end)),
        quantities=[each for each in clues.quantities if is_free(each.start, each.end)],
    )


class Rewriter:
    def __init__(self, utterance: Utterance, likeness: Likeness) -> None:
        self._utterance, self._likeness = utterance, likeness
        self._language = utterance.language
        # "Else" is not for the reader: what was already said is taken from its answer.
        dropped = {at for cue in utterance.cues if cue.name == "else" for at in range(*cue[:2])}
        self._kept = [at for at in utterance.core if at not in dropped]

    def about(self, node: Node) -> Iterator[Rewrite]:
        """The likeliest first."""
        each = node.referent
        if not self._kept:
            return
        if not each.is_set:
            if self._is_nameless(each):  # its table stands in for it
                yield self._finished(next(self._with_noun(node)), [])
            for text in self._with_name(node, self._name(each, each.things[:1])):
                yield self._finished(text, each.things[:1])
            return
        by_noun = [self._finished(text, []) for text in self._with_noun(node)]
        compares = each.size == 2 or self._utterance.has("high", "low")
        stand_ins = each.things[: 2 if compares or self._chooses() else 1]
        names = [self._name(each, [thing]) for thing in stand_ins]
        said = form(self._language, "pair", a=names[0], b=names[1]) if names[1:] else "".join(names)
        by_name = [self._finished(t, stand_ins) for t in self._with_name(node, said) if names]
        is_typed = bool(each.kinds) and each.kinds[0] != UNTYPED
        by_noun = by_noun if is_typed or each.nouns else []
        utterance = self._utterance
        if is_typed and utterance.asks and utterance.names_a_kind and not utterance.pointer:
            by_name = []  # members tacked on to a whole question can be read in all too many ways
        first, second = (by_noun, by_name) if is_typed else (by_name, by_noun)
        if not is_typed and (rest := self._without_set()):
            first, second = ([rest], by_name) if not self._ranks() else (by_name, [rest])
        yield from (*first[:1], *second[:1], *first[1:])

    def frame(self, node: Node) -> tuple[str, str] | None:
        """The words before and after the place where a name would stand for the node."""
        if not self._kept or self._utterance.chooses or self._utterance.has("else", "also"):
            return None
        before, _, after = " ".join(next(self._with_name(node, _SLOT)).split()).partition(_SLOT)
        return before, after + ("？" if self._language == "zh" else "?")

    def narrowing(self, node: Node) -> Iterator[Rewrite]:
        """A fragment as a phrase for part of the set: "the French suppliers", "orders in 1998"."""
        utterance, noun = self._utterance, self._noun(node)
        if not self._kept:
            return
        if utterance.pointer or self._calls(node.referent, utterance.content):
            texts = list(self._with_noun(node))[:1]
        else:
            said = self._said(self._kept)
            after = form(self._language, "subject_first", x=noun, question=said)
            before = form(self._language, "described", x=noun, question=said.removesuffix("的"))
            follows = self._language == "en" and self._norm(self._kept[0]) not in words("articles")
            texts = [after, before] if follows else [before, after]
        yield from (self._finished(text, []) for text in texts)

    def measuring(self, node: Node) -> Iterator[Rewrite]:
        """A fragment as an attribute of the set's kind: "population of the countries"."""
        if content := self._utterance.content:
            said = self._said(range(content[0], content[-1] + 1))
            noun = form(self._language, "set", x=self._noun(node))
            yield self._finished(form(self._language, "attribute", x=noun, question=said), [])

    def _with_name(self, node: Node, name: str) -> Iterator[str]:
        utterance, pointer, language = self._utterance, self._utterance.pointer, self._language
        if node.role is Role.PICKED and (place := place_span(utterance)):
            start = place[0] - (place[0] > 0 and self._norm(place[0] - 1) in words("articles"))
            yield self._replaced(start, place[1], name)
        elif pointer and pointer.name != "ones":
            end = pointer.end
            if pointer.name in ("that", "those", "another"):
                end += len(self._own_noun(node.referent, utterance.noun_after(pointer)))
            if utterance.is_possessive(pointer):
                yield self._owning(pointer, name)
                yield self._replaced(pointer.start, end, form(language, "owner", x=name))
                return
            if pointer.name in ("there", "then") and not self._follows_preposition(pointer.start):
                name = form(language, "place", x=name)
            yield self._replaced(pointer.start, end, name)
        elif self._lacks_comparand():
            yield form(language, "alike", x=name, question=self._said(self._kept))
        else:
            if span := self._definite(node.referent):
                yield self._replaced(*span, name)
            yield from self._with_subject(name)

    def _with_noun(self, node: Node) -> Iterator[str]:
        utterance, pointer, language = self._utterance, self._utterance.pointer, self._language
        noun = self._noun(node)
        phrase = form(language, "set", x=noun)
        if pointer is None or pointer.name in ("there", "then"):
            if self._calls(node.referent, utterance.content):
                yield self._said(self._kept)
            elif (at := self._quantifier()) is not None:
                is_one = at in self._kept and self._norm(at) in words("ones")
                yield self._replaced(at, at + is_one, noun)
            yield from self._with_subject(phrase, is_set=True)
            return
        start, end = pointer.start, pointer.end
        if pointer.name in ("that", "those") and self._calls(
            node.referent, utterance.noun_after(pointer)
        ):
            yield self._replaced(start, end, form(language, "set", x=""))
            return
        if pointer.name in ("that", "those"):
            end += len(self._own_noun(node.referent, utterance.noun_after(pointer)))
        if pointer.name == "ones":
            yield self._replaced(start, end, noun)
        elif pointer.name == "among":
            yield self._replaced(start, end, form(language, "among", x=noun))
        elif utterance.is_possessive(pointer):
            yield self._owning(pointer, phrase)
        else:
            rest = [at for at in self._kept if at >= end and utterance.tokens[at].kind != "mark"]
            if (
                language == "en"
                and start == self._kept[0] + 1
                and self._follows_preposition(start)
                and rest
            ):
                yield from self._without_opening(node, rest)
            yield self._replaced(start, end, phrase)

    def _without_set(self) -> Rewrite | None:
        """ "Of those, who knows Ann?" needs no noun: the answer is cut down to the set after."""
        pointer = self._utterance.pointer
        if not (pointer and pointer.name in PLURAL and pointer.start <= self._kept[0] + 1):
            return None
        rest = [at for at in self._kept if at >= pointer.end]
        among = list(takewhile(lambda at: self._norm(at) in words("insides"), rest))
        if not (among or pointer.name == "among" or self._follows_preposition(pointer.start)):
            return None
        rest = rest[len(among) :]
        is_whole = rest and self._norm(rest[0]) in (*words("which"), *words("who"))
        return self._finished(self._said(rest), []) if is_whole else None

    def _owning(self, pointer: Cue, owner: str) -> str:
        """ "Its price" as "the price of Chai", where the rest of the turn is what is owned."""
        owned = [at for at in self._kept if at >= pointer.end]
        is_phrase = not any(is_function_word(self._norm(at)) for at in owned)
        if not (owned and is_phrase and self._is_bare(pointer.start)):
            return self._replaced(*pointer[:2], form(self._language, "owner", x=owner))
        said = form(self._language, "set", x=self._said(owned))
        whole = form(self._language, "attribute", x=owner, question=said)
        return self._replaced(pointer.start, len(self._utterance.tokens), whole)

    def _lacks_comparand(self) -> bool:
        """ "Who has the same manager?" leaves out "as Ann"."""
        norms = {self._norm(at) for at in self._kept}
        return not norms.isdisjoint(words("sames")) and not self._utterance.given

    def _is_bare(self, end: int) -> bool:
        """Whether the turn up to here is no more than "what is" or "show me"."""
        return all(self._norm(at) in words("leads") for at in self._kept if at < end)

    def _without_opening(self, node: Node, rest: list[int]) -> Iterator[str]:
        """ "Of those, which is cheapest?" is read more easily as "which product is cheapest?"."""
        if self._calls(node.referent, [at for at in rest if self._utterance.is_content(at)]):
            yield self._said(rest)
        elif (at := self._quantifier()) is not None and at in rest:
            after = [each for each in rest if each >= at and self._norm(each) not in words("ones")]
            before = [each for each in rest if each < at]
            yield f"{self._said(before)} {self._noun(node)} {self._said(after)}"

    def _with_subject(self, subject: str, is_set: bool = False) -> Iterator[str]:
        language, said = self._language, self._said(self._kept)
        first = form(language, "subject_first", x=subject, question=said)
        attribute = form(language, "attribute", x=subject, question=said)
        if language == "zh":
            if is_set and self._chooses():
                yield form(language, "among", x=subject) + said
            is_predicate = self._norm(self._kept[0]) in words("predicates")
            yield from (first, attribute) if is_predicate else (attribute, first)
        elif said.lower() in words("adverbs"):
            yield form(language, "bare", x=subject, question=said)
        elif self._norm(self._kept[-1]) in words("prepositions"):
            yield from (first, f"{said} {subject}")
        else:
            yield from (attribute, f"{said} {subject}" if self._utterance.asks else first)

    def _own_noun(self, each: Referent, following: list[int]) -> list[int]:
        """The words after "that" which only say what the referent is."""
        utterance, stems = self._utterance, self._likeness.nature(each).stems
        general = (*words("any_thing"), *words("any_person"))
        own = [at for at in following if stem(self._norm(at)) in stems or self._norm(at) in general]
        # A graph may not state the type by which a thing is known.
        is_untyped = each.kinds[:1] == (UNTYPED,)
        own = own or list(takewhile(utterance.is_kind_word, following if is_untyped else []))
        if own:
            end = following.index(own[-1]) + 1
            if any(" " in noun for noun in self._likeness.nature(each).nouns):
                # A label of several words is seldom said just as it is stored.
                end += len(list(takewhile(utterance.is_kind_word, following[end:])))
            return following[:end]
        word = following[: 2 if self._language == "zh" else 1]
        if self._language == "zh" and is_untyped and len(following) == 2:
            return following  # one word, and nothing is stated to check it against
        if each.kinds and self._language == "en" and any(map(utterance.is_kind_word, word)):
            return []  # the label of another kind
        return (
            word if word and self._likeness.called(each, utterance, word).meant > _SAME_NOUN else []
        )

    def _calls(self, each: Referent, positions: Sequence[int]) -> bool:
        """Whether one of the words is the label of the referent's kind."""
        plain = replace(each, nouns=())
        return bool(self._likeness.called(plain, self._utterance, positions).spelt)

    def _definite(self, each: Referent) -> tuple[int, int] | None:
        """The tokens of "the film", if that is what the referent is."""
        for at in self._utterance.content:
            is_whole = not self._utterance.is_content(at + 1) or at + 1 == self._kept[-1]
            is_whole |= at in self._utterance.definite
            if at and self._norm(at - 1) == "the" and is_whole:
                plain = replace(each, nouns=()) if each.kinds else each
                if self._own_noun(plain, [at]):
                    return at - 1, at + 1
        return None

    def _quantifier(self) -> int | None:
        """The place after "which" or "how many", where a noun was left out."""
        for at in self._kept:
            for size in (3, 2, 1):
                said = "".join(token.norm for token in self._utterance.tokens[at : at + size])
                if said in words("quantifiers") and self._language == "en":
                    return at + size
        return None

    def _chooses(self) -> bool:
        """Whether the question picks or counts members, rather than asking of each."""
        utterance = self._utterance
        opens = any(
            cue.start <= self._kept[0] + 2
            for cue in utterance.cues
            if cue.name in ("list", "count")
        )
        picks = utterance.chooses or utterance.has("ones") or self._ranks()
        return picks or (opens and not utterance.has("their"))

    def _ranks(self) -> bool:
        endings, utterance = words("superlative_endings"), self._utterance
        ranks = any(self._norm(at).endswith(endings) for at in utterance.content)
        return ranks or utterance.has("high", "low")

    def _noun(self, node: Node) -> str:
        """What several of a set's members are called, in the turn's language if that is known."""
        each, kinds = node.referent, self._likeness.atlas.schema.kinds
        nouns = [
            word for key in each.kinds[:1] for word in (kinds[key].label, *kinds[key].synonyms)
        ]
        if each.nouns and (node.role is Role.COLUMN or each.kinds[:1] in ((), (UNTYPED,))):
            nouns = list(each.nouns)
        nouns = [noun for noun in nouns if any(map(str.isalpha, noun))]
        nouns.sort(key=lambda noun: noun.isascii() != (self._language == "en"))
        return plural(self._language, nouns[0]) if nouns else form(self._language, "rows")

    def _is_nameless(self, each: Referent) -> bool:
        kinds = self._likeness.atlas.schema.kinds
        return any(each.name == kinds[key].label for key in each.kinds)

    def _name(self, each: Referent, things: Sequence[ThingId]) -> str:
        if each.type is not ValueType.THING:
            return each.name[:80].replace(_SLOT, "")
        (thing,) = self._likeness.atlas.store.things(things).values()
        tokens = split(thing.name.replace(_SLOT, ""))[:_LONGEST_NAME]
        name = thing.name.replace(_SLOT, "")[: tokens[-1].end][:80] if tokens else "X"
        if name.isdigit():
            label = self._likeness.atlas.schema.kinds[thing.kinds[0]].label
            return form(self._language, "numbered", noun=singular(label), x=f"{_SLOT}{name}{_SLOT}")
        return f"{_SLOT}{name}{_SLOT}"

    def _finished(self, text: str, things: Sequence[ThingId]) -> Rewrite:
        if self._utterance.seeks_a_value and text.endswith(self._said(self._kept[-1:])):
            text = form(self._language, "open", question=text)
        pieces = " ".join(text.split()).replace(" 's", "'s").split(_SLOT)
        whole = "".join(pieces) + ("？" if self._language == "zh" else "?")
        tokens, pins = split(whole), []
        found = self._likeness.atlas.store.things(things)
        for at, thing in zip(range(1, len(pieces), 2), things, strict=False):
            start = len("".join(pieces[:at]))
            inside = [
                i
                for i, t in enumerate(tokens)
                if t.start < start + len(pieces[at]) and t.end > start
            ]
            kind, name = found[thing].kinds[0], found[thing].name
            pins.append(
                Mention(
                    inside[0], inside[-1] + 1, (thing,), kind, None, (), name, "exact", 1.0, True
                )
            )
        return Rewrite(whole, tuple(pins))

    def _replaced(self, start: int, end: int, text: str) -> str:
        before = self._said([at for at in self._kept if at < start])
        after = self._said([at for at in self._kept if at >= end])
        return (" " if self._language == "en" else "").join([before, text, after])

    def _said(self, positions: Sequence[int]) -> str:
        return text_of([self._utterance.tokens[at] for at in positions]).replace(_SLOT, "")

    def _follows_preposition(self, at: int) -> bool:
        return at > 0 and self._norm(at - 1) in (*words("prepositions"), "among")

    def _norm(self, at: int) -> str:
        return self._utterance.tokens[at].norm
