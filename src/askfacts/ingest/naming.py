"""Choose the columns that identify a frame's rows and those that name them."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

from askfacts.facts import InputError, ValueType
from askfacts.ingest.frames import Column, Frame
from askfacts.ingest.mapping import Mapping, suggestion
from askfacts.ingest.words import WORDS, ends_with, mentions, noun_of, says, terms, topic_of

_FILLED = 0.95  # of the rows, for a column to be their key
_MOST_CLASSES = 200


def is_about(noun: Sequence[str], table: str) -> bool:
    """Whether a header's noun is what a table lists, perhaps shortened: "dept", "departments"."""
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
        if not frame.key and len(linked) == 1 and not any(p.table.key for p in frame.parts):
            frame.key = _key_of_embedded(frame, [h for h in frame.columns if h not in linked])
    frame.shared_key = parts_agree(frame, frame.key)


def _is_marked(header: str) -> bool:
    return ends_with(header, "id") or terms(header)[:1] == ("id",)


def _key_rank(frame: Frame, header: str, others: Collection[tuple[str, ...]]) -> int:
    column, noun = frame.columns[header], noun_of(header)
    if not (column.whole_numbers or column.type is ValueType.TEXT) or column.has_lists:
        return 0
    first = header == next(iter(frame.columns))
    marked = _is_marked(header)
    own = "".join(noun) == "".join(topic_of(frame.name))
    topic = set(topic_of(frame.name))
    # "empID" in "employee shifts" is about the employees, if they have a table.
    narrows = (o for o in others if set(o) < topic and is_about(noun, " ".join(o)))
    if not own and (noun in others or next(narrows, None)):
        return 0
    # A table of nothing but other tables' keys has none of its own, however short it is.
    if noun and not own and len(frame.columns) > 1 and all(map(_is_marked, frame.columns)):
        return 0
    if marked and (not noun or is_about(noun, frame.name)):
        return 6 if mentions(header, "sure_id") else 5 if first or noun else 4
    coded = ends_with(header, "sure_id") or ends_with(header, "code")  # a phone number is not
    if first and marked and (coded or not mentions(header, "attribute")):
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
    return _settles(column, frame.columns.values())  # a row pasted twice does not spoil an id


def _settles(key: Column, columns: Collection[Column]) -> bool:
    """Whether rows with the same key agree in these columns."""
    first: dict[object, int] = {}
    again = ((first[v], n) for n, v in enumerate(key.values) if first.setdefault(v, n) != n)
    return all(column.values[a] == column.values[b] for a, b in again for column in columns)


def _key_of_embedded(frame: Frame, own: list[str]) -> tuple[str, ...]:
    """A record copied into each of its owners, as a tag is into posts, is one thing."""
    columns = [frame.columns[header] for header in own]
    ids = [c for c in columns if says(c.header, "sure_id")]
    names = [c for c in columns if says(c.header, "name") or says(c.header, "slug")]
    # Each copy of an amount counts in a total.
    amounts = any(column in columns for column in frame.amounts)
    for key in () if amounts or not names else (ids or names)[:1]:
        if key.filled == len(frame) and not key.has_lists and _settles(key, columns):
            return (key.header,)
    return ()


def parts_agree(frame: Frame, key: Sequence[str]) -> bool:
    """Whether equal keys in different parts are the same thing, not just numbered alike."""
    if len(frame.parts) == 1 or not key:
        return True
    first: dict[str, int] = {}
    pairs = [
        (first[text], row)
        for row, text in enumerate(frame.texts(key))
        if text and first.setdefault(text, row) != row
    ]
    pairs = pairs[:: max(1, len(pairs) // 1000)]
    shares = {}
    for header, column in frame.columns.items():
        cells = [(column.values[a], column.values[b]) for a, b in pairs]
        equal = [a == b for a, b in cells if a is not None and b is not None]
        if equal and header not in key:
            shares[column] = sum(equal) / len(equal)
    # Merging rows whose amounts differ would drop from a total those that happen not to.
    amounts = min((shares.get(column, 1) for column in frame.amounts), default=1)
    stops = [span.stop for span in frame.spans]
    meetings = {(bisect_right(stops, a), bisect_right(stops, b)) for a, b in pairs}
    if any(frame.recurs(*parts) for parts in meetings):
        dated = any(column.type is ValueType.DATE for column in shares)
        if amounts < 1 or not dated:
            return False
    if amounts < 0.5:
        return False
    named = any(share >= 0.9 and _name_rank(frame, c) >= 5 for c, share in shares.items())
    return named or sum(shares.values()) >= 0.75 * len(shares)


def choose_names(frame: Frame, mapping: Mapping) -> None:
    given = mapping.kind(frame.name).name
    if given is not None:
        frame.names = given_headers(frame, "name", given)
        return
    free = [c for c in frame.columns.values() if c.header not in frame.links and c.filled]
    choices = [(_name_rank(frame, column), (column.header,)) for column in free]
    ranked: list[tuple[int, tuple[str, ...]]] = [*choices, (8, personal_name(frame))]
    ranked.sort(key=lambda choice: -choice[0])
    found = (
        headers for rank, headers in ranked if rank and headers and _names(frame, headers, rank)
    )
    # Translations and aliases name the rows of another table, not their own.
    borrowed = len(frame.links) == 1 and not frame.key and len(terms(frame.name)) > 1
    nameless = frame.role == "edges" or (borrowed and ends_with(frame.name, "name_table"))
    frame.names = () if nameless else next(found, ())


def _name_rank(frame: Frame, column: Column) -> int:
    header = column.header
    noun = noun_of(header)
    own = is_about(noun, frame.name)
    if column.type is not ValueType.TEXT:
        return 0
    if says(header, "whole_name"):
        return 7 if says(header, "node_class") else 9
    if column.wording and _is_full_name(frame, header):
        return 9
    if ends_with(header, "name") and (own or not noun):
        return 9 if own and len("".join(noun)) > 1 and terms(header)[-1] != "title" else 7
    if not column.wording:
        return 0
    if terms(header) == topic_of(frame.name) or terms(header) == topic_of(frame.name)[-1:]:
        return 6
    if terms(header)[:1] == ("name",) or says(header.rpartition(".")[2], "whole_name"):
        return 5  # name.common, name_en, profile.name
    if ends_with(header, "name") and not says(header, "alias"):
        texts = (c for c in frame.columns.values() if c.wording and not c.codes)
        leading = next((c for c in texts if c.header not in (*frame.key, *frame.links)), None)
        # The customer's name in a list of orders is not the order's.
        other = frame.key and noun_of(frame.key[0]) not in ((), noun)
        mentioned = says(" ".join(noun), "listed") and (other or _records_events(frame))
        return 4 if leading is column and not mentioned else 0
    if ends_with(header, "description") and (len(noun) == 1 or is_about(noun[:-1], frame.name)):
        beside_key = list(frame.columns)[:2] == [*frame.key, header]
        catalogued = beside_key and mentions(frame.key[0], "code")
        return 3 if frame.key and (catalogued or not _records_events(frame)) else 0
    if says(header, "slug") or (says(header, "weak_name") and not frame.key):
        return 2
    if mentions(header, "attribute") or header in frame.key:
        return 0
    before = list(frame.columns.values())[: list(frame.columns).index(header)]
    numbered = len(frame.key) == 1 and says(frame.key[0], "ordinal")
    if column.codes or (
        frame.key and not numbered and _records_events(frame) and not frame.headless
    ):
        return 0
    others = [c for c in before if not _may_precede_a_name(frame, c)]
    # Lists are often sorted by a category, which then comes first.
    grouped = all(
        c.wording and c.header not in frame.links and frame.uniqueness(c.header) < 0.8
        for c in others
    )
    telling = says(header, "listed") or (len(frame) >= 8 and not says(header, "end"))
    return int(not others or (grouped and telling and (numbered or not frame.key)))


def _is_full_name(frame: Frame, header: str) -> bool:
    """As "player full name" is in a table of players, and "name_full" in any."""
    words = terms(header)
    around = [word for word in noun_of(header) if word not in WORDS.set("full")]
    marked = len(words) > 1 and not WORDS.set("full").isdisjoint(words)
    return marked and (is_about(around, frame.name) if around else mentions(header, "name"))


def _may_precede_a_name(frame: Frame, column: Column) -> bool:
    if column.header in frame.key:
        return True
    ordinal = column.whole_numbers and says(column.header, "ordinal")
    return ordinal or (column.codes and column.header not in frame.links)


def _records_events(frame: Frame) -> bool:
    """Dated rows with a key of their own, like orders, are known by that key."""
    return any(column.type is ValueType.DATE for column in frame.columns.values()) and not any(
        column.codes and column.header not in frame.key for column in frame.columns.values()
    )


def personal_name(frame: Frame) -> tuple[str, ...]:
    """The headers of the rows' given and family names, in the order in which they are said."""
    columns = [c for c in frame.columns.values() if c.header not in frame.links and c.filled]

    def part(key: str) -> dict[tuple[str, ...], str]:
        """The headers for one part of a name, by the words around it: "contact" first name."""
        found: dict[tuple[str, ...], str] = {}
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
    if len(frame.key) == 1:  # a thing that is stated in many rows has its name in each
        distinct /= frame.uniqueness(frame.key[0]) or 1
    if not frame.key and distinct < 0.8 and any(says(h, "when") for h in frame.columns):
        return False  # one thing's figures for several years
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
        translation |= "." in header and says(header.partition(".")[0], "name_table")
        if says(header, "alias") or says(header, "whole_name") or translation:
            if frame.names and frame.uniqueness(header) > 0.5:
                found.append(header)
        elif _is_own_code(frame, column) or says(header, "slug"):
            found += [header] if frame.uniqueness(header) >= 0.98 else []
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


def class_header(frame: Frame) -> str | None:
    """The column that tells apart the several kinds of thing in a list of nodes."""
    if not ends_with(" ".join(topic_of(frame.name)), "node_table"):
        return None
    for header, column in frame.columns.items():
        taken = header in (*frame.names, *frame.key, *frame.links)
        if says(header, "node_class") and column.wording and not taken:
            return header if len(column.tokens) <= _MOST_CLASSES else None
    return None
