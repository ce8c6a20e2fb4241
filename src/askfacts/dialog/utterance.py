"""What a turn says by itself: its names, its numbers, and the words that lean on earlier turns."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from askfacts.dialog.words import Cue, cues_in, words
from askfacts.index import Mention
from askfacts.reader.clues import Clues
from askfacts.text import Quantity, is_function_word, singular, stem

PERSONAL = {"he", "his", "she", "her"}
SINGULAR = {*PERSONAL, "it", "its", "that", "there", "then", "another", "former", "latter"}
PLURAL = {"they", "their", "those", "among"}
POSSESSIVE = {"his", "its", "their"}
FRAMING = {"about", "opener", "filler", "only", "also"}
MOST_SYMBOLS = 24
_LEAST_NAME = 0.45  # a weaker mention is more likely an ordinary word
_SURE_NAME = 0.8


class Given(NamedTuple):
    """A span that names a thing, a value, a number or a date, with each way to read it."""

    start: int
    end: int
    mentions: list[Mention]
    quantities: list[Quantity]


class Utterance:
    def __init__(
        self, clues: Clues, schema_stems: set[str], kind_stems: set[str], word_ends: Sequence[int]
    ) -> None:
        self.clues, self.text, self.tokens = clues, clues.question, clues.tokens
        self._schema_stems, self._kind_stems = schema_stems, kind_stems
        self._word_ends = word_ends
        self.language = "zh" if any(token.kind == "han" for token in self.tokens) else "en"
        self.cues = [self._in_place(cue) for cue in cues_in(self.tokens) if self._is_cue(cue)]
        self._cued = {at: cue for cue in self.cues for at in range(cue.start, cue.end)}
        self.given = self._given()
        self._named = {at: span for span in self.given for at in range(span.start, span.end)}
        self.pointer = self._pointer()

    def has(self, *names: str) -> bool:
        return any(cue.name in names for cue in self.cues)

    def opening(self, name: str) -> Cue | None:
        """The cue of this class, if nothing that matters comes before it."""
        first = self.core[0] if self.core else 0
        return next((cue for cue in self.cues if cue.name == name and cue.start <= first), None)

    def after(self, end: int) -> str:
        """The text from this token on, less the comma and the "but" that join it to the rest."""
        kept = (at for at in range(end, len(self.tokens)) if not self._is_stop(at))
        start = next((at for at in kept if self.tokens[at].norm not in words("buts")), None)
        return "" if start is None else self.text[self.tokens[start].start :]

    def is_content(self, at: int) -> bool:
        """Whether there is a token here that is no mark, function word, name, number or cue."""
        if at not in range(len(self.tokens)) or at in self._cued or at in self._named:
            return False
        return self.tokens[at].kind != "mark" and not is_function_word(self.tokens[at].norm)

    @cached_property
    def content(self) -> list[int]:
        return [at for at in range(len(self.tokens)) if self.is_content(at)]

    def stems(self, positions: Iterable[int]) -> set[str]:
        return {stem(self.tokens[at].norm) for at in positions}

    @property
    def is_in_schema(self) -> bool:
        """Whether each of its own words is in some label."""
        return self.stems(self.content) <= self._schema_stems | self._kind_stems

    @cached_property
    def core(self) -> list[int]:
        """The tokens that are left without "and what about" and the closing marks."""
        kept = [
            at
            for at in range(len(self.tokens))
            if at not in self._cued or self._cued[at].name not in FRAMING
        ]
        while kept and self._is_stop(kept[-1]):
            kept.pop()
        while kept and self._is_stop(kept[0]):
            kept.pop(0)
        return kept

    @cached_property
    def asks(self) -> bool:
        """Whether it has a question word of its own, and so is more than a fragment."""
        plain = [at for at in self.core if at not in self._named]
        if self.language == "zh":
            said = "".join(self.tokens[at].norm for at in plain)
            return any(word in said for word in words("asking") if not word.isascii())
        front = [at for at in self.core if self.tokens[at].norm not in words("prepositions")][:1]
        after_comma = [at for at in plain if at and self.tokens[at - 1].text == ","]
        opening = (self.tokens[at].norm for at in front + after_comma if at in plain)
        return self.has("count") or any(word in words("asking") for word in opening)

    @property
    def only_agrees(self) -> bool:
        return self.has("yes") and not (self.content or self.given or self.asks)

    @cached_property
    def names_a_kind(self) -> bool:
        return not self.stems(self.content).isdisjoint(self._kind_stems)

    @cached_property
    def dangles(self) -> bool:
        """Whether it cannot be understood without an earlier turn."""
        if self.has("about", "only", "opener") and not (self.content or self.asks):
            return True
        if not (self.content or self.given):
            return not self._spelt_kind(range(len(self.tokens)))
        pointer, named = self.pointer, any(span.mentions for span in self.given)
        if pointer is None or pointer.name in ("there", "then", "ones"):
            return False
        before = [at for at in range(pointer.start) if self.is_content(at) or at in self._named]
        if pointer.name == "that" and self._is_determiner(pointer):
            return True
        if pointer.name in ("it", "that"):  # "how far is it from A to B", "things that float"
            is_relative = pointer.name == "that" and pointer.start - 1 in before
            return not (named or is_relative)
        if pointer.name == "among":
            return not before
        if pointer.name == "those":
            end = pointer.end + len(self.noun_after(pointer))
            if self.chooses and any(token.text == "," for token in self.tokens[end : end + 1]):
                return True  # "of those rivers, …", but not "of those rivers that freeze, …"
            return not (before or self.names_a_kind)
        if pointer.name in POSSESSIVE or self.is_possessive(pointer):
            # "which teams lost their first match", but not "the name of its captain"
            return not any(self._may_own(at, pointer) for at in before)
        if pointer.name in ("they", *PERSONAL) and before:
            between = self.tokens[before[0] : pointer.start]
            joined = any(t.kind == "mark" or t.norm in words("joints") for t in between)
            return not (joined and any(self._may_own(at, pointer) for at in before))
        return True

    def is_possessive(self, pointer: Cue) -> bool:
        if pointer.name == "her":
            following = self._cued.get(pointer.end)
            return self.is_content(pointer.end) or bool(following and following.name not in FRAMING)
        if pointer.name == "his" and self.tokens[pointer.start - 1].norm in words("partitives"):
            following_word = "".join(t.norm for t in self.tokens[pointer.end : pointer.end + 1])
            return following_word.isalpha() and not is_function_word(following_word)  # "of his"
        return pointer.name in POSSESSIVE

    @cached_property
    def chooses(self) -> bool:
        """Whether it picks or counts among several things: "which of them", "the cheapest one"."""
        pointer = self.pointer
        if pointer and pointer.name in PLURAL:
            before = [token.norm for token in self.tokens[: pointer.start]]
            opens = len(before) < 4 and not set(before).isdisjoint(words("quantifiers"))
            partitive = not set(before[-1:]).isdisjoint(words("partitives"))
            return pointer.name == "among" or (partitive and (opens or len(before) == 1))
        norms = [self.tokens[at].norm for at in self.core]
        compares = any(norm.endswith(words("comparative_endings")) for norm in norms[2:])
        if compares and norms[0] in words("which"):
            return not (pointer or self.given or self.names_a_kind)
        return self._opens_with_one

    @property
    def asks_which_one(self) -> bool:
        """ "Which one is the oldest?", with no word of what to choose from."""
        return self._opens_with_one and not (self.given or self.names_a_kind)

    @property
    def _opens_with_one(self) -> bool:
        opening = self.opening("list")
        return bool(
            opening and not self.pointer and self.tokens[opening.end - 1].norm in words("ones")
        )

    @cached_property
    def seeks_a_value(self) -> bool:
        """Whether it is a fragment that "yes" would not answer: "it was made by?"."""
        if self.language != "en" or self.asks or not self.core:
            return False
        norms = [self.tokens[at].norm for at in self.core]
        return norms[-1] in words("prepositions")

    @cached_property
    def asks_tersely(self) -> bool:
        """Whether function words alone ask for an attribute: "where is it?", "who is in it?"."""
        norms = [self.tokens[at].norm for at in self.core]
        by_adverb = not set(norms).isdisjoint(words("adverbs")) and not self.has("list")
        pointer = self.pointer
        lead = self.tokens[pointer.start - 1].norm if pointer and pointer.start else ""
        is_placed = lead in words("prepositions") and lead not in words("partitives")
        return by_adverb or (self.asks and (is_placed or norms[-1] in words("prepositions")))

    @cached_property
    def labels(self) -> list[int]:
        """Cue words that are also the name of a column here, such as "total"."""
        found = []
        for cue in self.cues:
            own = [at for at in range(*cue[:2]) if not is_function_word(self.tokens[at].norm)]
            if cue.name in ("sum", "mean", "count") and self.stems(own) <= self._schema_stems:
                found += own
        return found

    @cached_property
    def definite(self) -> list[int]:
        """Where a kind's noun stands in the singular after "the", with nothing to say which."""
        norms = [token.norm for token in self.tokens]
        limits = {*words("joints"), *words("prepositions")}
        return [
            at
            for at in self.content
            if at
            and norms[at - 1] in words("definites")
            and singular(norms[at]) == norms[at]
            and self._spelt_kind([at])
            and limits.isdisjoint(norms[at + 1 : at + 2] if at + 1 < self.core[-1] else ())
            and not (self.is_content(at + 1) and stem(norms[at + 1]) in self._schema_stems)
        ]

    @cached_property
    def is_personal(self) -> bool:
        """Whether it points at a person: "she", "that man"."""
        if (pointer := self.pointer) is None:
            return False
        noun = self.noun_after(pointer)[:1] if pointer.name == "that" else []
        is_called = any(self.tokens[at].norm in words("any_person") for at in noun)
        return is_called or pointer.name in PERSONAL

    def is_kind_word(self, at: int) -> bool:
        return self.is_content(at) and self._is_noun(at, at + 1)

    def noun_after(self, cue: Cue) -> list[int]:
        """The words that follow "that" or "those", as far as they could be its noun."""
        found: list[int] = []
        for at in range(cue.end, cue.end + 3):
            if not self.is_content(at):
                break
            found.append(at)
        return found

    def lead(self, start: int) -> str:
        """The word before a span, which tells "from Oslo" from "to Oslo"."""
        for at in range(start - 1, max(start - 3, -1), -1):
            token, cue = self.tokens[at], self._cued.get(at)
            if cue and cue.name in FRAMING:
                break
            if token.kind != "mark" and token.norm not in words("articles"):
                return token.norm
        return ""

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The wording with whatever belongs to this memory blanked out, for the predictor."""
        found: list[str] = []
        for at, token in enumerate(self.tokens):
            if span := self._named.get(at):
                things = any(mention.things for mention in span.mentions)
                symbol = "<number>" if span.quantities else "<thing>" if things else "<value>"
            elif cue := self._cued.get(at):
                found += [f"<{cue.name}>"] * (at == cue.start)
                symbol = token.norm
            elif not self.is_content(at):
                symbol = token.norm
            elif stem(token.norm) in self._kind_stems:
                symbol = "<kind>" if singular(token.norm) == token.norm else "<kinds>"
            else:
                symbol = "<relation>" if stem(token.norm) in self._schema_stems else token.norm
            found += [symbol] * (symbol not in found[-1:])
        half = MOST_SYMBOLS // 2
        return tuple(found if len(found) <= MOST_SYMBOLS else found[:half] + found[-half:])

    def _is_stop(self, at: int) -> bool:
        return self.tokens[at].norm in "?!.,:;。、...-" and at not in self._named

    def _spelt_kind(self, positions: Iterable[int]) -> bool:
        """Cue words can be labels too: a table may be called "names" or "totals"."""
        return not self.stems(positions).isdisjoint(self._kind_stems)

    def _is_determiner(self, that: Cue) -> bool:
        """As in "that supplier", and not "products that supplier 7 sells"."""
        noun = self.noun_after(that)[:1] if self.language == "en" else []
        is_named = that.start - 1 in self._named or that.end + 1 in self._named
        is_relative = self.is_content(that.start - 1) and self._spelt_kind([that.start - 1])
        return (
            bool(noun) and self._is_noun(that.end, that.end + 1) and not (is_named or is_relative)
        )

    def _may_own(self, at: int, pointer: Cue) -> bool:
        norm = self.tokens[at].norm
        if at in self._named:
            return bool(self._named[at].mentions)
        if pointer.name in PLURAL and singular(norm) != norm and self.is_content(at):
            return stem(norm) in self._kind_stems or stem(norm) not in self._schema_stems
        agrees = (singular(norm) == norm) or pointer.name in PLURAL
        is_subject = self.tokens[0].norm == "who" and at == 1  # "who earns more than his boss"
        return is_subject or (agrees and stem(norm) in self._kind_stems)

    def _is_cue(self, cue: Cue) -> bool:
        first, length = self.tokens[cue.start], cue.end - cue.start
        for mention in self.clues.mentions:
            if mention.start <= cue.start and cue.end <= mention.end:
                capital = cue.start > 0 and first.text[0].isupper()
                is_longer = mention.end - mention.start > length
                if mention.score >= _SURE_NAME and (is_longer or capital):
                    return False
        if first.kind == "han" and length == 1 and self._is_inside_word(cue.start):
            return False
        if cue.name == "only":  # but not "with only one order"
            is_last = all(token.kind == "mark" for token in self.tokens[cue.end :])
            return cue.start < 3 or is_last
        if cue.name == "opener":
            earlier = {at for each in cues_in(self.tokens[: cue.start]) for at in range(*each[:2])}
            leads = all(
                t.kind == "mark" or at in earlier for at, t in enumerate(self.tokens[: cue.start])
            )
            following = self.tokens[cue.end : cue.end + 1]
            # "No, …" and "well, …" open a turn; "no orders" and "well paid" do not.
            is_plain = is_function_word(first.norm) or first.norm == "now" or length > 1
            return leads and (is_plain or all(token.kind == "mark" for token in following))
        if cue.name == "ones":  # "the red one", but not "more than one"
            before = {token.norm for token in self.tokens[max(cue.start - 4, 0) : cue.start]}
            ranks = self.tokens[cue.start - 1].norm.endswith(words("superlative_endings"))
            is_picked = bool(before & {"the", "which"}) or (bool(before) and ranks)
            return first.norm != "one" or ("than" not in before and is_picked)
        return True

    def _is_inside_word(self, at: int) -> bool:
        """Whether a Chinese character is part of a longer word, as 还 is of 还款."""
        token = self.tokens[at]
        start = max((end for end in self._word_ends if end <= token.start), default=0)
        end = min((end for end in self._word_ends if end >= token.end), default=token.end)
        others = [t for t in self.tokens if start <= t.start < end and t is not token]
        return any(t.kind == "han" and not is_function_word(t.norm) for t in others)

    def _in_place(self, cue: Cue) -> Cue:
        """ "The other" is one of two, but "the other members" are all the rest."""
        following = self.tokens[cue.end : cue.end + 1]
        if cue.name == "another" and any(singular(t.norm) != t.norm for t in following):
            is_noun = not is_function_word(following[0].norm)
            return Cue(cue.end - 1, cue.end, "else") if is_noun else cue
        return cue

    def _is_noun(self, start: int, end: int) -> bool:
        """In a graph a class is a thing too, but "that river" names no river."""
        typed = [token for token in self.tokens[start:end] if not is_function_word(token.norm)]
        general = (*words("any_thing"), *words("any_person"))
        return all(
            t.text == t.text.lower() and (stem(t.norm) in self._kind_stems or t.norm in general)
            for t in typed
        )

    def _is_grammar(self, each: Mention | Quantity) -> bool:
        """Among many titles, some are spelt like "the longest" or the "how long" of a question."""
        if not isinstance(each, Mention) or not each.things or each.same_case:
            return False
        typed = self.tokens[each.start : each.end]
        own = [token.text for token in typed if not is_function_word(token.norm)]
        ranks = all(text.islower() and text.endswith(words("superlative_endings")) for text in own)
        with_article = self.tokens[max(each.start - 1, 0) : each.end]
        ranks &= any(token.norm in words("definites") for token in with_article)
        points = any(cue.name in {*SINGULAR, *PLURAL} for cue in self.cues)
        opens = each.start == 0 and typed[0].norm in words("asking")
        return (ranks and each.score < _SURE_NAME) or (opens and points)

    def _given(self) -> list[Given]:
        spans: dict[tuple[int, int], Given] = {}
        trust: dict[tuple[int, int], float] = {}
        found: list[Mention | Quantity] = [*self.clues.mentions, *self.clues.quantities]
        for each in found:
            key, score = (each.start, each.end), each.score if isinstance(each, Mention) else 0.9
            is_cue = all(at in self._cued for at in range(*key))
            is_word = self.tokens[each.start].kind == "word"
            is_cue |= (
                isinstance(each, Mention) and bool(each.things) and is_word and self._is_noun(*key)
            )
            if score >= _LEAST_NAME and not (is_cue or self._is_grammar(each)):
                span = spans.setdefault(key, Given(*key, [], []))
                if isinstance(each, Mention):
                    span.mentions.append(each)
                else:
                    span.quantities.append(each)
                trust[key] = max(trust.get(key, 0), score)
        kept: list[Given] = []
        for key in sorted(spans, key=lambda key: -trust[key] * (key[1] - key[0])):
            if all(key[1] <= other.start or other.end <= key[0] for other in kept):
                kept.append(spans[key])
        return sorted(kept, key=lambda span: span.start)

    def _pointer(self) -> Cue | None:
        def weakness(cue: Cue) -> int:
            if cue.name in POSSESSIVE and any(self._may_own(at, cue) for at in range(cue.start)):
                return 2
            if cue.name == "that":
                return 3 if self.is_content(cue.start - 1) and cue.end <= self.core[-1] else 0
            return {"there": 2, "then": 4, "ones": 1}.get(cue.name, 0)

        pointers = [
            cue
            for cue in self.cues
            if cue.name in {*SINGULAR, *PLURAL, "ones"}
            and not (cue.name == "then" and cue.start == self.core[0] and self.language == "en")
        ]
        return min(pointers, key=weakness, default=None)
