"""Give each row a lasting identity, so that the same data added twice counts once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from askfacts.facts import ThingId, ValueType
from askfacts.ingest.frames import Frame
from askfacts.ingest.words import terms


def identities(frame: Frame) -> list[str]:
    """Kind and key; failing that, kind, a digest of the row, and a count of its earlier twins."""
    keys = _keys(frame) if frame.shared_key else [""] * len(frame)
    if not all(keys):
        _digest_rows(frame, keys)
    prefix = frame.name + "/"
    return [prefix + key for key in keys]


def former_prefixes(frame: Frame) -> list[str]:
    """How each part's ids would open, had no other part joined it."""
    return [f"{part.table.name}/" for part in frame.parts] if len(frame.parts) > 1 else []


def former_identities(frame: Frame, ids: Sequence[str]) -> Iterator[tuple[str, ThingId]]:
    """Each row's id as its part alone would give it. `ids` are the present ones, by thing."""
    keys = _keys(frame)
    for prefix, span in zip(former_prefixes(frame), frame.spans, strict=False):
        for key, thing in zip(keys[span], frame.things[span], strict=True):
            yield prefix + (key or ids[thing].removeprefix(f"{frame.name}/")), thing


def _keys(frame: Frame) -> list[str]:
    """Empty for a row that has none."""
    if len(frame.key) < 2:
        return frame.texts(frame.key)
    columns = [[text.replace("/", "//") for text in frame.texts([header])] for header in frame.key]
    return ["/".join(row) if all(row) else "" for row in zip(*columns, strict=True)]


def _digest_rows(frame: Frame, keys: list[str]) -> None:
    """Fill in the empty keys."""
    columns = [frame.columns[header].values for header in sorted(frame.columns, key=terms)]
    dated = (h for h, c in frame.columns.items() if c.type is ValueType.DATE and not c.undecided)
    dates = next((frame.texts([header]) for header in dated), None)
    earlier: dict[str, int] = {}  # how many things each digest has stood for so far
    parts: list[dict[int, str]] = []
    for number, span in enumerate(frame.spans):
        rows = zip(range(span.start, span.stop), *(column[span] for column in columns), strict=True)
        digests = {
            row[0]: blake2b(repr(row[1:]).encode(), digest_size=8).hexdigest()
            for row in rows
            if not keys[row[0]]
        }
        copied: dict[str, dict[str, None]] = defaultdict(dict)  # by digest, the keys to use again
        for before, part in enumerate(parts if earlier.keys() & digests.values() else ()):
            if _overlap(part, digests, dates, frame.recurs(before, number)):
                for row, digest in part.items():
                    copied[digest][keys[row]] = None
        unused = {digest: iter(found) for digest, found in copied.items()}
        for row, digest in digests.items():
            keys[row] = next(unused[digest], "") if digest in unused else ""
            if not keys[row]:
                count = earlier.get(digest, 0)
                keys[row] = f"#{digest}-{count}" if count else f"#{digest}"
                earlier[digest] = count + 1
        parts.append(digests)


def _overlap(
    one: dict[int, str], other: dict[int, str], dates: list[str] | None, recurs: bool
) -> bool:
    """Whether two files' equal rows are the same records, and not alike by chance or by habit.

    One file may hold the other, or both may cover the same days, as two bank statements do.
    The rent in January's list and in February's is two payments.
    """
    mine, theirs = set(one.values()), set(other.values())
    common = len(mine & theirs)
    if not common or dates is None:
        return common > 0 and common >= 0.9 * min(len(mine), len(theirs)) and not recurs
    if 2 * common > min(len(mine), len(theirs)) and not recurs:
        return True
    start = max(min(dates[row] for row in part) for part in (one, other))
    end = min(max(dates[row] for row in part) for part in (one, other))
    during = [{d for row, d in part.items() if start <= dates[row] <= end} for part in (one, other)]
    return common >= 0.9 * max(map(len, during))
