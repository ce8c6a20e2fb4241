"""Numbers spelled in digits, English words or Chinese numerals."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from askfacts.text.language import any_of, language, word_set, word_table

_HALF = Decimal("0.5")
# Sixty digits bound the work, and pass any number a memory can hold.
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?(?:e[-+]?\d\d?)?|\.\d{1,60}"
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}){2,20}(?![.\d])")
_FRACTION = re.compile(r"([1-9])/([2-9]|10)(?![\d/])")


def numerals_at(text: str, at: int) -> Iterator[tuple[int, Decimal, bool]]:
    """Each numeral that starts at this offset of normalised text: end, value, whether ordinal."""
    if found := _DOTTED_THOUSANDS.match(text, at):
        yield found.end(), Decimal(found[0].replace(".", "")), False
    if found := _FRACTION.match(text, at):
        yield found.end(), Decimal(found[1]) / Decimal(found[2]), False
    if found := _pattern("digits").match(text, at):
        value = Decimal(found["digits"].replace(",", ""))
        if found["ordinal"]:
            yield found.end(), value, True
            return
        yield found.end("digits"), value, False
        if found["scale"]:
            scales = word_table("scales") | word_table("short_scales")
            yield found.end(), value * scales[found["scale"]], False
    if found := _pattern("english").match(text, at):
        yield from _english(found[0], at)
    if found := _pattern("chinese").match(text, at):
        # 三四个 is "three or four", and no thirty-four.
        numeral = found[0][0] if _is_rough_pair(found[0]) else found[0]
        if (han := _chinese(numeral)) is not None:
            yield at + len(numeral), han, False
    if found := _pattern("amount").match(text, at):
        yield found.end(), Decimal(str(word_table("amounts")[found[0]])), False


def whole_number(text: str) -> int | None:
    """The whole number, cardinal or ordinal, that all of this normalised text spells."""
    for end, value, _ in numerals_at(text, 0):
        if end == len(text) and value == int(value):
            return int(value)
    return None


@cache
def small_numeral(code: str) -> str:
    """A regular expression that takes in a language's numerals below 100, and a little more."""
    words = language(code)
    if "digits" in words:
        ten = min(words["scales"], key=words["scales"].get)
        return rf"(?:\d\d?|[{''.join(words['digits'])}{ten}]{{1,3}})"
    word = any_of([*words["numerals"], *words["ordinals"]])
    return rf"(?:\d\d?{any_of(word_set('ordinal_endings'))}?|{word}(?:[ -]{word})?)"


@cache
def _pattern(name: str) -> re.Pattern[str]:
    english = language("en")
    grammar = english["numeral_grammar"]
    scale = any_of(english["scales"])
    point = any_of(word_set("decimal_words"))
    if name == "digits":
        return re.compile(
            rf"(?P<digits>{_DIGITS})(?:(?P<ordinal>{any_of(word_set('ordinal_endings'))})(?![a-z])"
            rf"|[ -]?(?P<scale>{any_of([*english['scales'], *english['short_scales']])})(?![a-z]))?"
        )
    if name == "english":
        word = any_of([*english["numerals"], *english["ordinals"], *english["scales"]])
        return re.compile(
            rf"(?:(?:{grammar['half_of']}|{grammar['one']}) (?={scale}))?{word}(?![a-z])"
            rf"(?:[ -](?:{grammar['and_a_half']}|(?:(?:{grammar['joiner']}|{point}) )?{word})"
            r"(?![a-z])){0,20}"
        )
    if name == "chinese":
        digit = f"[{''.join(language('zh')['digits'])}]"
        scale = f"[{''.join(_han_scales())}]"
        # 千米 and 千克 are units, so their 千 is no part of the number.
        units = any_of(
            spelling
            for spellings in language("zh")["units"].values()
            for spelling in spellings
            if spelling[0] in _han_scales()
        )
        return re.compile(
            rf"(?:(?:{_DIGITS})(?={scale})|{digit}(?:{point}{digit}{{1,20}})?"
            rf"|(?!{units}){scale}(?:{point}{digit}{{1,20}})?){{1,30}}"
        )
    return re.compile(any_of(word_table("amounts")) + "(?![a-z])")


def _han_scales() -> dict[str, int]:
    return dict(language("zh")["scales"])


def _english(words: str, at: int) -> Iterator[tuple[int, Decimal, bool]]:
    """Read as far as the words make one number: "two three" and "five and ten" do not."""
    english = language("en")
    grammar = english["numeral_grammar"]
    total = group = Decimal(0)
    room: int | None = None  # what is added next must be less than this
    place: Decimal | None = None  # the worth of the next digit after the point
    reading = before_joiner = joined_to = None
    for found in re.finditer(rf"{grammar['half_of']}|{grammar['and_a_half']}|[a-z]+", words):
        word = found[0]
        ordinal = word in english["ordinals"]
        small = english["ordinals" if ordinal else "numerals"].get(word)
        if word in english["scales"] or (small or 0) >= 100:
            scale = english["scales"].get(word, small)
            if before_joiner and scale == joined_to:
                reading = before_joiner  # "one hundred and two hundred" is two numbers
                break
            if scale < 1000:
                group = (group or 1) * scale
            else:
                total, group = (total + group * scale if group else (total or 1) * scale), 0 * group
            room, place = scale, None
        elif small is not None and place is not None and small < 10 and not ordinal:
            group, place = group + small * place, place / 10
        elif small is not None:
            if room is not None and small >= room:
                break
            group, room = group + small, (10 if small >= 20 else 0)
        elif re.fullmatch(grammar["and_a_half"], word):
            group, room = group + _HALF * (room if room and room > 10 else 1), 0
        else:
            if re.fullmatch(grammar["half_of"], word):
                group = _HALF
            elif word in word_set("decimal_words"):
                place, room = Decimal("0.1"), 0
            elif word == grammar["joiner"]:
                if (room or 0) < 100:
                    break
                before_joiner, joined_to = reading, room
            continue
        reading = (at + found.end(), total + group, ordinal)
        if ordinal:
            break
    if reading:
        yield reading


def _is_rough_pair(numeral: str) -> bool:
    digits = [language("zh")["digits"].get(char, 0) for char in numeral]
    return len(digits) == 2 and 0 < digits[0] == digits[1] - 1 < 7


def _chinese(numeral: str) -> Decimal | None:
    digits, scales = language("zh")["digits"], _han_scales()
    if scales.get(numeral[0], 0) > 10 and (len(numeral) == 1 or numeral[1] not in scales):
        return None  # 万 and 百 alone begin names and words, as in 百度
    numeral = numeral.replace(",", "").translate(
        {ord(char): str(value) for char, value in digits.items()}
        | {ord(point): "." for point in language("zh")["decimal_words"].split()}
    )
    total = section = Decimal(0)
    last = largest = 0
    for written, scale_char in re.findall(r"([\d.]*)(\D?)", numeral)[:-1]:
        if written.count(".") > 1 or written == "." or (scale_char and scale_char not in scales):
            return None
        number = Decimal(written or 0)
        scale = scales.get(scale_char, 1)
        if scale == 1 and last >= 100 and len(written) == 1:
            section += number * last / 10  # 一万五 is 15,000
        elif scale < 10_000:
            if written.startswith(".") or scale == 1:
                section += number
            elif scale >= last and 0 < last < 10_000:
                return None
            else:
                section += (number or 1) * scale
        elif scale > largest:
            total, section = ((total + section + number) or Decimal(1)) * scale, Decimal(0)
            largest = scale
        else:
            total, section = total + (section + number) * scale, Decimal(0)
        last = scale
    return total + section
