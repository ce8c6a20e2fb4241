"""A later turn of a conversation, as questions that stand alone."""

from collections.abc import Iterator

from askfacts.dialog.utterance import POSSESSIVE, SINGULAR
from askfacts.dialog.words import cues_in, form
from askfacts.text import is_function_word, split

MOST_NAMES = 4
_FRAMING = ("opener", "filler")


def standing_alone(question: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """The question with each name put where it was left out, and that name."""
    tokens = split(question)
    cues = list(cues_in(tokens))
    language = "zh" if any(token.kind == "han" for token in tokens) else "en"
    opened = next((c.end for c in cues if c.start == 0 and c.name in (*_FRAMING, "about")), 0)
    start = tokens[opened].start if opened < len(tokens) else len(question)
    pointers = [c for c in cues if c.name in SINGULAR | {"they", "their"} and c.start >= opened]
    pointer = min(pointers, key=lambda cue: cue.name in ("that", "there", "then"), default=None)
    for name in list(dict.fromkeys(names))[:MOST_NAMES]:
        if pointer is None:
            rest = question[start:].rstrip("?？ ")
            yield form(language, "attribute", x=name, question=rest), name
            continue
        following = tokens[pointer.end : pointer.end + 1]
        is_noun_next = any(t.kind == "word" and not is_function_word(t.norm) for t in following)
        owns = pointer.name in POSSESSIVE or (pointer.name == "her" and is_noun_next)
        said = form(language, "owner", x=name) if owns else name
        before, after = tokens[pointer.start].start, tokens[pointer.end - 1].end
        yield f"{question[start:before]}{said}{question[after:]}", name
