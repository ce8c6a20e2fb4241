"""Choose the columns that identify a frame's rows and those that name them."""

from collections.abc import Collection, Sequence

from askfacts.facts import InputError, ValueType
from askfacts.ingest.frames import Column, Frame
from askfacts.ingest.mapping import Mapping, suggestion
from askfacts.ingest.words import WORDS, ends_with, mentions, noun_of, says, terms, topic_of

_FILLED = 0.95  # of the rows, for a column to be their key


def is_about(noun: Sequence[str], table: str) -> bool:
    """Whether a header's noun is what the table lists, perhaps shortened: "dept" in "departments"."""
    short, topic = "".join(noun), topic_of(table)
    whole = "".join(topic)
    if not short or not whole:
        return False
    if short in (whole, topic[-1]) or whole.startswith(short):
        return True
    if len(topic) > 1 and short == "".join(word[0] for word in topic):
        return True
    letters = iter(topic[-1])
    return len(short) <= 4 and short[0] == topic[-1][0] and all(char in letters for char in short)


def given_headers(frame: Frame, setting: str, headers: Sequence[str]) -> tuple[str, ...]:
    """The columns that a mapping lists, checked."""
    for header in headers:
        if header not in frame.columns:
            raise InputError(
                f'the mapping has "{header}" in the {setting} of "{frame.name}", which has no such '
                f"column; {suggestion(header, list(frame.columns))}"
            )
    return tuple(headers)


def choose_key(frame: Frame, others: Collection[tuple[str, ...]], mapping: Mapping) -> None:
    """`others` are the topics of the other frames: a column about one of those is a link."""
    given = mapping.kind(frame.name).key
    declared = next((part.table.key for part in frame.parts if part.table.key), ())
    headers = [frame.header_for(header) for header in declared]
    if given is not None:
        frame.key = given_headers(frame, "key", given)
        return
    if headers and all(headers):
        frame.key = tuple(filter(None, headers))
    elif frame.role == "rows":
        linked = {c for part in frame.parts for link in part.table.links for c in link.columns}
        ranks = {h: _key_rank(frame, h, others) for h in frame.columns if h not in linked}
        ranked = sorted(filter(ranks.get, ranks), key=lambda header: -ranks[header])
        frame.key = next(((h,) for h in ranked if _identifies(frame, h, ranks[h])), ())
    frame.shared_key = parts_agree(frame, frame.key)


def _key_rank(frame: Frame, header: str, others: Collection[tuple[str, ...]]) -> int:
    column, noun = frame.columns[header], noun_of(header)
    if not (column.whole_numbers or column.type is ValueType.TEXT) or column.has_lists:
        return 0
    first = header == next(iter(frame.columns))
    marked = ends_with(header, "id") or terms(header)[:1] == ("id",)
    own = "".join(noun) == "".join(topic_of(frame.name))
    if noun in others and not own:
        return 0
    if marked and (not noun or is_about(noun, frame.name)):
        return 6 if mentions(header, "sure_id") else 5 if first or noun else 4
    if first and marked and not mentions(header, "attribute"):
        return 3
    if own and (column.codes or (first and column.whole_numbers)):
        return 3
    if first and column.codes and not mentions(header, "attribute"):
        return 2
    unnamed = frame.headless or header == "column 1"
    return 1 if first and unnamed and column.whole_numbers else 0


def _identifies(frame: Frame, header: str, rank: int) -> bool:
    column = frame.columns[header]
    if column.filled < _FILLED * len(frame):
        return False
    if frame.uniqueness(header) == 1:
        return True
    if rank < 6 or frame.uniqueness(header) < 0.5:
        return False
    # A row that was pasted twice does not spoil an id.
    first: dict[object, int] = {}
    again = [(first[v], n) for n, v in enumerate(column.values) if first.setdefault(v, n) != n]
    return all(c.values[a] == c.values[b] for a, b in again for c in frame.columns.values())


def parts_agree(frame: Frame, key: Sequence[str]) -> bool:
    """Whether rows of different parts with equal keys are the same thing, or only numbered alike."""
    if len(frame.parts) == 1 or not key:
        return True
    first: dict[str, int] = {}
    pairs = [
        (first[text], row)
        for row, text in enumerate(frame.texts(key))
        if text and first.setdefault(text, row) != row
    ]
    pairs = pairs[:: max(1, len(pairs) // 1000)]
    shares = []
    for header, column in frame.columns.items():
        cells = [(column.values[a], column.values[b]) for a, b in pairs]
        equal = [a == b for a, b in cells if a is not None and b is not None]
        if equal and header not in key:
            shares.append(sum(equal) / len(equal))
            if shares[-1] >= 0.9 and _name_rank(frame, column) >= 5:
                return True
    return sum(shares) >= 0.75 * len(shares)


def choose_names(frame: Frame, mapping: Mapping) -> None:
    given = mapping.kind(frame.name).name
    if given is not None:
        frame.names = given_headers(frame, "name", given)
        return
    free = [c for c in frame.columns.values() if c.header not in frame.links and c.filled]
    choices = [(_name_rank(frame, column), (column.header,)) for column in free]
    ranked: list[tuple[int, tuple[str, ...]]] = [*choices, (8, _personal_name(frame, free))]
    ranked.sort(key=lambda choice: -choice[0])
    found = (
        headers for rank, headers in ranked if rank and headers and _names(frame, headers, rank)
    )
    frame.names = () if frame.role == "edges" else next(found, ())


def _name_rank(frame: Frame, column: Column) -> int:
    header = column.header
    noun = noun_of(header)
    own = is_about(noun, frame.name)
    if column.type is not ValueType.TEXT:
        return 0
    if says(header, "whole_name"):
        return (
            9
            if says(header, "name") and terms(header) != ("label",)
            else 7 + ("name" in terms(header)) * 2
        )
    if ends_with(header, "name") and (own or not noun):
        return 9 if own and len("".join(noun)) > 1 and terms(header)[-1] != "title" else 7
    if not column.wording:
        return 0
    if terms(header) == topic_of(frame.name) or terms(header) == topic_of(frame.name)[-1:]:
        return 6
    if terms(header)[:1] == ("name",) or says(header.rpartition(".")[2], "whole_name"):
        return 5  # name.common, name_en, profile.name
    texts = [c for c in frame.columns.values() if c.wording and not c.codes]
    leading = [c for c in texts if c.header not in frame.key and c.header not in frame.links][:1]
    if ends_with(header, "name") and not says(header, "alias"):
        return 4 if leading == [column] else 0
    if ends_with(header, "description") and (len(noun) == 1 or is_about(noun[:-1], frame.name)):
        return 3 if frame.key and not _records_events(frame) else 0
    if says(header, "slug"):
        return 2
    if mentions(header, "attribute") or header in frame.key:
        return 0
    before = list(frame.columns.values())[: list(frame.columns).index(header)]
    if frame.key and _records_events(frame) and not frame.headless:
        return 0
    return int(all(c.header in frame.key or c.codes for c in before) and not column.codes)


def _records_events(frame: Frame) -> bool:
    """Dated rows with a key of their own, like orders, are known by that key."""
    return any(column.type is ValueType.DATE for column in frame.columns.values()) and not any(
        column.codes and column.header not in frame.key for column in frame.columns.values()
    )


def _personal_name(frame: Frame, columns: list[Column]) -> tuple[str, ...]:
    def part(key: str) -> dict[tuple[str, ...], str]:
        """The headers for one part of a name, by the words around it: "contact" first name."""
        found = {}
        for column in columns:
            words = terms(column.header)
            for start, end in ((0, len(words)), (1, len(words)), (0, -1), (2, len(words))):
                if column.type is ValueType.TEXT and says(" ".join(words[start:end]), key):
                    found.setdefault(words[:start] + words[end:], column.header)
        return found

    given, family = part("given_name"), part("family_name")
    for around in sorted(given.keys() & family.keys(), key=lambda words: (len(words), words)):
        pair = (given[around], family[around])
        if not around or around == ("name",) or is_about(around, frame.name):
            return pair if pair[1].isascii() else pair[::-1]
    return ()


def _names(frame: Frame, headers: tuple[str, ...], rank: int) -> bool:
    """A name may recur, as namesakes do, but one that keeps recurring is a value."""
    if max(frame.columns[header].filled for header in headers) < len(frame) / 2:
        return False
    if len(headers) == 1:
        distinct = frame.uniqueness(headers[0])
    else:
        texts = frame.texts(headers)
        distinct = sum(len(set(texts[span])) for span in frame.spans) / len(frame)
    if rank >= 6:
        return distinct > (0.6 if len(frame.key) != 1 else 0.1 if rank >= 8 else 0.4)
    return distinct >= 0.9 and not frame.columns[headers[0]].has_lists


def alias_headers(frame: Frame) -> list[str]:
    """The other columns by which a row can be called: aliases, translations and unique codes."""
    found = []
    for header, column in frame.columns.items():
        if header in (*frame.links, *frame.names, *frame.key) or not column.wording:
            continue
        words = terms(header)
        translation = len(words) == 2 and mentions(header, "language") and mentions(header, "name")
        if says(header, "alias") or says(header, "whole_name") or translation:
            if frame.names and frame.uniqueness(header) > 0.5:
                found.append(header)
        elif _is_own_code(frame, column) or says(header, "slug"):
            if frame.uniqueness(header) >= 0.98:
                found.append(header)
    return found


def _is_own_code(frame: Frame, column: Column) -> bool:
    noun = [word for word in noun_of(column.header) if word not in WORDS.set("code")]
    if not noun or (is_about(noun, frame.name) and ends_with(column.header, "id")):
        return mentions(column.header, "code") or column.codes
    # In a short table any column may happen to be unique.
    letters = all(any(map(str.isalpha, str(value))) for value in column.sample[:20])
    return (
        column.codes
        and letters
        and column.filled >= 20
        and not mentions(column.header, "attribute")
    )
