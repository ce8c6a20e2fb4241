"""The stated limits on what a file may hold, and the refusals past them."""

from collections.abc import Iterable

from askfacts.facts import InputError

MAX_DEPTH = 64
MAX_CELL = 1_000_000  # characters
MAX_PACKED_CELLS = 50_000_000  # in a file where empty or repeated ones take no room
MAX_EXPANDED = 512 * 2**20  # bytes
# Real data shrinks 5 to 50 times. The ratio refuses a bomb long before the absolute limit does.
MAX_RATIO = 200
ALWAYS_EXPANDED = 32 * 2**20
ALWAYS_SPANNED = 5_000_000


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: nested more than {MAX_DEPTH} levels deep; flatten it")


def too_long(where: str) -> InputError:
    return InputError(
        f"{where}: a value is longer than {MAX_CELL:,} characters; shorten it, or look for an "
        "unclosed quote"
    )


def check_expanded(where: str, expanded: int, packed: int) -> None:
    limit = min(MAX_EXPANDED, max(ALWAYS_EXPANDED, packed * MAX_RATIO))
    if expanded > limit:
        raise InputError(
            f"{where}: expands to more than {limit // 2**20} MB, the limit for a compressed file "
            "of its size; save it uncompressed as text, or split it"
        )


def check_cell_count(where: str, cells: int) -> None:
    if cells > MAX_PACKED_CELLS:
        raise InputError(
            f"{where}: spans more than {MAX_PACKED_CELLS:,} cells; split it or save it as CSV"
        )


def check_padding(where: str, spanned: int, held: int) -> None:
    """Refuse a small file that spans a huge grid, as one stray cell far to the right makes it."""
    if spanned > max(ALWAYS_SPANNED, held * MAX_RATIO):
        raise InputError(
            f"{where}: spans more than {ALWAYS_SPANNED:,} cells, nearly all empty; delete the "
            "empty columns"
        )


def check_cells(where: str, cells: Iterable[object], rows: Iterable[int | None]) -> None:
    """Refuse text that is too long, or that holds half a character and so cannot be stored."""
    for cell, row in zip(cells, rows, strict=False):
        for item in cell if isinstance(cell, list) else (cell,):
            if not isinstance(item, str) or (len(item) <= MAX_CELL and item.isascii()):
                continue
            place = f"{where} row {row}" if row else where
            if len(item) > MAX_CELL:
                raise too_long(place)
            try:
                item.encode()
            except UnicodeEncodeError:
                raise InputError(f"{place}: text holds half a character; remove it") from None
