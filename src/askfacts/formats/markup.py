"""XML that is safe to hand to a parser."""

import re
from xml.parsers import expat

from askfacts.facts import InputError
from askfacts.formats.limits import MAX_CELL, MAX_DEPTH, too_deep, too_long
from askfacts.formats.source import Source

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>")
_LONGEST_ENTITY = 1000  # they abbreviate namespaces


def xml_text(source: Source) -> str:
    """The file's text, once it is known to be well formed, within limits and self-contained."""
    declared = _DECLARED_ENCODING.match(source.bytes(200))
    text = source.text(declared[1].decode() if declared else None)
    if declaration := _DECLARATION.match(text):  # it names an encoding that no longer applies
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    _Checker(str(source)).check(text)
    return text


class _Checker:
    def __init__(self, where: str) -> None:
        self._where = where
        self._depth = 0
        self._characters = 0  # since the last tag
        self._entity_sizes: dict[str, int] = {}
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._enter
        self._parser.EndElementHandler = self._leave
        self._parser.buffer_text = True
        self._parser.CharacterDataHandler = self._count
        self._parser.EntityDeclHandler = self._declare

    def check(self, text: str) -> None:
        try:
            self._parser.Parse(text, True)
        except expat.ExpatError as error:
            raise InputError(
                f"{self._where} line {error.lineno}, column {error.offset + 1}: "
                f"{expat.ErrorString(error.code)}; correct the XML there"
            ) from None

    def _place(self) -> str:
        return f"{self._where} line {self._parser.CurrentLineNumber}"

    def _enter(self, *_: object) -> None:
        self._depth += 1
        self._characters = 0
        if self._depth > MAX_DEPTH:
            raise too_deep(self._place())

    def _leave(self, _: str) -> None:
        self._depth -= 1
        self._characters = 0

    def _count(self, text: str) -> None:
        self._characters += len(text)
        if self._characters > MAX_CELL:
            raise too_long(self._place())

    def _declare(self, name: str, _parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            raise InputError(
                f'{self._place()}: the entity "{name}" names another file, which is never opened; '
                "put its text in this one"
            )
        inner = sum(self._entity_sizes.get(used, 0) for used in re.findall(r"&([^;&]+);", value))
        self._entity_sizes[name] = len(value) + inner
        if self._entity_sizes[name] > _LONGEST_ENTITY:
            raise InputError(
                f'{self._place()}: the entity "{name}" expands to more than {_LONGEST_ENTITY} '
                "characters; write its text in place"
            )
