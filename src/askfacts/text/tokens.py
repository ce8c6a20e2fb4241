"""Fold away differences of spelling, and split text into tokens."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

TokenKind = Literal["word", "han", "number", "mark"]

# Bodies of regular-expression character classes. HAN takes in kana and Hangul, in which a name
# also runs into the next word. COMBINING is the marks that `\w` leaves out of a word.
HAN = (
    "\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\U00020000-\U000323af"
)
COMBINING = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"

_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff"
_DROPPED = re.compile(f"[\u0300-\u036f{_INVISIBLE}]")
_IS_HAN = re.compile(f"[{HAN}]")
_LETTER = rf"[^\W\d_{HAN}]"
_IN_WORD = rf"(?:[^\W_{HAN}™]|[{COMBINING}\u00ad]|(?<=\d)(?:\.(?=\d)|,(?=\d{{3}}(?!\d))))"
_TOKEN = re.compile(
    rf"(?P<han>[{HAN}])"
    r"|(?P<number>\d{1,3}(?:,\d{3})+(?!,?\d)(?:\.\d+)?|\d+(?:[.．]\d+)*|(?<![\w.])\.\d+)"
    rf"|(?P<word>(?<=\S)['’＇][sS](?!{_IN_WORD})"
    rf"|{_LETTER}{_IN_WORD}*(?:['’＇](?![sS](?!{_IN_WORD})){_LETTER}{_IN_WORD}*)*)"
    rf"|(?P<mark>[^\s{_INVISIBLE}])"
)
# Letters and marks that Unicode does not decompose, but that people type as ASCII.
_PLAIN = {
    **dict(zip("øłđðħıŧ", "olddhit", strict=True)),
    **{"æ": "ae", "œ": "oe", "þ": "th", "™": "", "\u2044": "/"},
    **dict.fromkeys("‘’ʼʻ´′", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
}


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    norm: str
    start: int  # character offsets, half-open
    end: int
    kind: TokenKind


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return cast(Callable[[str], str], opencc.OpenCC("t2s").convert)


class _Folds(dict[int, str]):
    """Each character's normal form, worked out when first met.

    Folding by character, never by phrase, makes a name fold the same in any sentence.
    """

    def __missing__(self, code: int) -> str:
        char = chr(code)
        folded = _PLAIN.get(char)
        if folded is None:
            folded = _DROPPED.sub("", unicodedata.normalize("NFKD", char).casefold())
            folded = unicodedata.normalize("NFC", folded)
            if _IS_HAN.match(folded):
                folded = _simplifier()(folded)
        self[code] = folded
        if folded != char:
            self[code] = folded.translate(self)
        return self[code]


_FOLDS = _Folds()


def normalise(text: str) -> str:
    """Fold case, accents, width and traditional characters."""
    return text.lower() if text.isascii() else text.translate(_FOLDS)


def split(text: str) -> list[Token]:
    """Words ("KX410", "O'Brien", "'s"), numbers ("1,200.5"), single CJK characters and marks."""
    return [
        Token(found[0], normalise(found[0]), *found.span(), cast(TokenKind, found.lastgroup))
        for found in _TOKEN.finditer(text)
    ]


def text_of(tokens: Sequence[Token]) -> str:
    """The tokens as typed, with one space for each gap."""
    return "".join(
        f" {token.text}" if at and tokens[at - 1].end < token.start else token.text
        for at, token in enumerate(tokens)
    )
