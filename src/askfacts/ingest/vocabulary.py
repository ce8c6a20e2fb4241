"""The predicates of all graphs: their triples, their fixed meanings and their words."""

import re
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, compress, count, starmap
from typing import Any, cast
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from askfacts.formats.coded import Coded
from askfacts.formats.content import Graph, Literal, Scalar, Triples
from askfacts.ingest.blanks import blank_identities
from askfacts.ingest.frames import join_name
from askfacts.ingest.idioms import simplified
from askfacts.ingest.mapping import ROLES
from askfacts.ingest.naming import is_about
from askfacts.ingest.words import WORDS, ends_with, noun_of, says
from askfacts.ingest.world import World
from askfacts.store.derived import numbers, row_numbers
from askfacts.text import is_function_word, stem, words_of

NAMING_ROLES = ("label", "alias", "description")
NAMES_TRIED = 1000  # of a naming predicate, to see that they are not identifiers
_IRI = re.compile(r"(?:[a-zA-Z][\w+.-]*://|urn:|mailto:|tag:)\S+")
_PREFIXED = re.compile(r"[a-z][a-z\d]{0,9}:[^\W\d][\w.-]*")
_PATH = re.compile(r"/?[a-z_\d]+(?:[./]+[a-z_\d]+){2,}")  # Freebase: people.person.place_of_birth
_CAMEL = re.compile(  # but not Mc|Donald
    r"(?:(?<=[a-z]{2})|(?<=Of|In|On|To|By|At))(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
# Wikibase spells one property several ways: direct, to a statement, and from one.
_WIKIBASE = re.compile(r".*/prop/(?P<form>[a-z/-]*?)/?P\d+")
_WIKIDATA = "http://www.wikidata.org/prop/"
_PLAIN_FORMS = ("direct", "", "statement", "qualifier")


@dataclass(eq=False)
class Predicate:
    key: str
    subjects: list[str] = field(default_factory=list)
    objects: list[Scalar | Literal] = field(default_factory=list)
    places: MutableSequence[int] = field(default_factory=numbers)
    rows: MutableSequence[int] = field(default_factory=row_numbers)
    rdf: bool = False  # some of its triples are RDF, where a `str` is always a node
    role: str | None = None
    rank: int = 0  # of a label relation; the lowest names the thing
    weighed: bool = False  # whether it has a role depends on other predicates, or was refused

    def add(self, subject: str, node: Scalar | Literal, place: int, row: int) -> None:
        self.subjects.append(subject)
        self.objects.append(node)
        self.places.append(place)
        self.rows.append(row)

    @cached_property
    def is_plain(self) -> bool:
        """Whether every object is a bare `str`. Ask only once it has them all."""
        return set(map(type, self.objects)) <= {str}

    def texts(self) -> list[str]:
        if self.is_plain:
            return cast("list[str]", self.objects)
        return list(map(text_in, self.objects))


def is_iri(text: str) -> bool:
    return ":" in text and _IRI.fullmatch(text) is not None


def last_part(identity: str) -> str:
    """An IRI's last part, or a prefixed name without its prefix; anything else as it is."""
    if ":" not in identity:
        return identity
    if is_iri(identity):
        bare = identity.rstrip("/#")
        return unquote(re.split("[/#]" if "/" in bare else ":", bare)[-1]) or identity
    return identity.partition(":")[2] if _PREFIXED.fullmatch(identity) else identity


def name_from(identity: str) -> str:
    """A name for a thing that has no label: ":BoilerRoom" → "Boiler Room"."""
    part = last_part(identity)
    if " " in part:
        return part
    if "_" in part:
        return part.replace("_", " ").strip() or part
    return _CAMEL.sub(" ", part) if part != identity else part


def is_opaque(identity: str) -> bool:
    """Whether an identifier is a code, like Q42 or m.0d3k14, rather than words."""
    part = last_part(identity)
    return (
        " " not in part
        and any(map(str.isdecimal, part))
        and not re.search("[a-z]{4}_|_[a-z]{4}|^[A-Za-z]{4}", part)
    )


def text_in(node: Scalar | Literal) -> str:
    return node.text if isinstance(node, Literal) else str(node)


def language_rank(node: Scalar | Literal) -> int:
    """English or untagged text is shown before Chinese, and that before any other."""
    tag = (node.language or "en").lower() if isinstance(node, Literal) else "en"
    if tag in ("en", "mul"):
        return int(tag == "mul")
    return {"en": 2, "zh": 3 if tag in ("zh", "zh-hans", "zh-cn") else 4}.get(tag.split("-")[0], 5)


def gather(world: World, graphs: Iterable[tuple[str, Graph]]) -> list[Predicate]:
    predicates: dict[str, Predicate] = {}
    for source, graph in graphs:
        place = world.place(source, graph.sheet)
        graph = simplified(graph)
        triples = Triples.of(graph.triples)
        subjects, objects = Coded.of(triples.subjects), Coded.of(triples.objects)
        if blanks := cast("dict[Any, Any]", blank_identities(graph)):
            rename = partial(_renamed, blanks)
            subjects, objects = subjects.edited(rename), objects.edited(rename)
        rows = np.asarray(row_numbers(triples.rows))
        for relation, at in _grouped(triples.relations):
            predicate = predicates.setdefault(relation, Predicate(relation))
            predicate.rdf |= graph.rdf
            predicate.subjects += subjects[at].tolist()
            predicate.objects += objects[at].tolist()
            predicate.places += numbers([place]) * len(at)
            predicate.rows += array("q", rows[at].tobytes())
    return [predicates[key] for key in sorted(predicates)]


def _renamed(names: dict[Any, Any], nodes: list[Any]) -> list[Any]:
    return list(map(names.get, nodes, nodes, strict=True))


def _grouped(texts: Sequence[str]) -> Iterator[tuple[str, NDArray[np.intp]]]:
    """Each distinct text with its positions."""
    column = Coded.of(texts).compact()
    coded: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(coded.__getitem__, column.values), np.int32)[column.codes]
    order = codes.astype(np.min_scalar_type(len(coded))).argsort(kind="stable")
    return zip(coded, np.split(order, np.bincount(codes).cumsum()), strict=False)


def may_name(key: str) -> bool:
    """Whether a predicate with no role can still name the things that have no label."""
    part = last_part(key)
    personal = says(part, "given_name") or says(part, "family_name")
    return personal or (ends_with(part, "name") and bool(noun_of(part)))


class Vocabulary:
    """Gives each predicate its role, and reads what the naming ones say of every identifier."""

    def __init__(self, predicates: Sequence[Predicate], world: World) -> None:
        self._keys = {predicate.key for predicate in predicates}
        for predicate in predicates:
            _assign_role(predicate, last_part(predicate.key))
        self._predicates = predicates
        self._read(predicates)
        self._twins = {last_part(s): s for s in self.labels if is_iri(s) and is_opaque(s)}
        before = [predicate.role for predicate in predicates]
        for predicate in predicates:
            form = _WIKIBASE.fullmatch(predicate.key)
            label = self._stated_label(predicate.key)
            if not predicate.role and label and (not form or form["form"] == "direct"):
                _assign_role(predicate, label)
                predicate.rank += len(WORDS.list("label_relation"))
            if predicate.role in NAMING_ROLES and not self._holds_text(predicate):
                predicate.role, predicate.weighed = None, True
            if given := world.mapping.relation(predicate.key).role:
                predicate.role, predicate.rank = (None if given == "none" else given), -1
        if any(p.role != role or p.rank < 0 for p, role in zip(predicates, before, strict=True)):
            self._read(predicates)
        self._name_the_unlabelled()
        parts = defaultdict(set)
        for key in self._keys:
            parts[self.labels.get(key, "").lower()].add(last_part(key))
        self._shared_labels = {label for label, found in parts.items() if len(found) > 1}

    def _read(self, predicates: Sequence[Predicate]) -> None:
        self.labels = _best(p for p in predicates if p.role == "label")
        self.descriptions = _best(p for p in predicates if p.role == "description")
        # Labels too. Most things have one, so only the further ones are in lists.
        self._first: dict[str, Scalar | Literal] = {}
        self._further: dict[str, list[Scalar | Literal]] = {}
        for predicate in predicates:
            if predicate.role in ("label", "alias"):
                for subject, node in zip(*spoken(predicate), strict=True):
                    if self._first.setdefault(subject, node) is not node:
                        self._further.setdefault(subject, []).append(node)

    def aliases(self, identity: str) -> list[Scalar | Literal]:
        """Its labels too."""
        if identity not in self._first:
            return []
        return [self._first[identity], *self._further.get(identity, ())]

    def _name_the_unlabelled(self) -> None:
        """Name things by their given and family names, or by a relation like "product name"."""
        predicates, labels = self._predicates, self.labels
        given, family = (_best(self._saying(part)) for part in ("given_name", "family_name"))
        found = {}
        for subject in given.keys() & family.keys():
            pair = (given[subject], family[subject])
            found[subject] = join_name(pair[::-1] if "\u3400" <= pair[1][0] <= "\u9fff" else pair)
        named = [p for p in predicates if not p.role and ends_with(last_part(p.key), "name")]
        classes = {
            subject: last_part(text_in(node))
            for predicate in predicates
            if named and predicate.role == "type"
            for subject, node in zip(predicate.subjects, predicate.objects, strict=True)
        }
        for predicate in named:
            noun, texts = noun_of(last_part(predicate.key)), _best([predicate])
            if noun and len(set(texts.values())) > 0.8 * len(texts):
                for subject, text in texts.items():
                    if noun[-1] in WORDS.set("own_name") or is_about(
                        noun, classes.get(subject, "")
                    ):
                        found.setdefault(subject, text)
        for subject, name in found.items():
            if subject not in labels and (is_iri(subject) or is_opaque(subject)):
                labels[subject] = name
        # A class's identifier is often in English, like the questions, when its label is not.
        for predicate in predicates:
            if predicate.role in ("type", "subclass"):
                nodes = set(map(text_in, predicate.objects))
                for node in nodes.union(predicate.subjects if predicate.role == "subclass" else ()):
                    foreign = min(map(language_rank, self.aliases(node)), default=0) == 5
                    if foreign and is_iri(node) and not is_opaque(node):
                        labels[node] = name_from(node)

    def _saying(self, key: str) -> list[Predicate]:
        return [p for p in self._predicates if says(last_part(p.key), key)]

    def _stated_label(self, key: str) -> str:
        known = dict(WORDS.list("wikidata_property")) if key.startswith(_WIKIDATA) else {}
        return self.labels.get(self._described_as(key)) or known.get(last_part(key)) or ""

    def _holds_text(self, predicate: Predicate) -> bool:
        """A relation called "name" may point at things, and a "title" may be Mr or Ms."""
        texts = Predicate(predicate.key, *spoken(predicate)).texts()
        numbers_too = says(last_part(predicate.key), "id")  # 号 is a pen name, or a number
        things = sum(
            is_opaque(text) and (numbers_too or self.labels.get(text, text) != text)
            for text in texts[:NAMES_TRIED]
        )
        if 2 * len(texts) < len(predicate.objects) or 2 * things > len(texts[:NAMES_TRIED]):
            return False
        spellings = WORDS.list("label_relation")
        if not says(last_part(predicate.key), "name") or predicate.rank <= spellings.index("name"):
            return True
        predicate.weighed = True
        better = [p for p in self._predicates if p.role == "label" and p.rank < predicate.rank]
        named = {s for p in (*better, *self._saying("family_name")) for s in p.subjects}
        subjects = set(predicate.subjects)
        needed = 2 * len(subjects - named) >= len(subjects)
        return predicate.rdf and needed and len(set(texts)) > 0.8 * len(subjects)

    def _described_as(self, key: str) -> str:
        """Wikibase labels the entity P31, and not the predicates that are named after it."""
        return key if key in self.labels else self._twins.get(last_part(key), key)

    def words(self, key: str, of_kind: bool = False) -> tuple[str, tuple[str, ...], str]:
        """The label, synonyms and description of a relation or a kind."""
        described = self._described_as(key)
        stated = self._stated_label(key)
        part = last_part(key)
        spelled, extra = words_of(part) or part, []
        if _PATH.fullmatch(part):
            *_, context, last = re.split("[./]+", part)
            spelled = words_of(last) or part
            extra = [] if of_kind else [words_of(f"{context} {last}")]
        label = (words_of(stated) if " " not in stated else stated) or spelled
        readable = not any(map(str.isdecimal, part))
        if (
            readable
            and not of_kind
            and (stated.lower() in self._shared_labels or not _stems(label) & _stems(spelled))
        ):
            # A label that several relations have is a slip, and no synonym.
            label, extra = (
                spelled,
                extra if stated.lower() in self._shared_labels else [label, *extra],
            )
        elif readable:
            extra.append(spelled)
        if (form := _WIKIBASE.fullmatch(key)) and form["form"] not in _PLAIN_FORMS:
            return f"{label} ({words_of(form['form'])})", (), ""
        others = (text_in(n) for n in self.aliases(described) if language_rank(n) < 5)
        synonyms = {
            text.lower(): text for text in chain(extra, others) if text != stated or text in extra
        }
        synonyms.pop(label.lower(), None)
        return label, tuple(synonyms.values()), self.descriptions.get(described, "")


def _assign_role(predicate: Predicate, wording: str) -> None:
    for role in ROLES:
        if says(wording, f"{role}_relation"):
            predicate.role = role
            spellings = [phrase.replace(" ", "") for phrase in WORDS.list("label_relation")]
            plain = words_of(wording).replace(" ", "")
            predicate.rank = spellings.index(plain) if plain in spellings else 0


def spoken(predicate: Predicate) -> tuple[list[str], list[Scalar | Literal]]:
    """The subjects and objects of the triples whose object is text: no node, and not blank."""
    kept = list(map(str.strip, predicate.texts()))
    for at, node in enumerate(predicate.objects if predicate.rdf else ()):
        if isinstance(node, str) and (is_iri(node) or node[:2] == "_:"):
            kept[at] = ""
    if all(kept):
        return predicate.subjects, predicate.objects
    return [*compress(predicate.subjects, kept)], [*compress(predicate.objects, kept)]


def _best(predicates: Iterable[Predicate]) -> dict[str, str]:
    """For each subject, its first text in the best language from the best relation."""
    groups: dict[tuple[int, int], list[Iterable[tuple[str, str]]]] = defaultdict(list)
    for predicate in predicates:
        said = Predicate(predicate.key, *spoken(predicate))
        texts = list(map(str.strip, said.texts()))
        languages = [0] * len(texts) if said.is_plain else list(map(language_rank, said.objects))
        for language in set(languages):
            pairs = zip(said.subjects, texts, strict=True)
            groups[language, predicate.rank].append(
                compress(pairs, map(language.__eq__, languages))
            )
    best: dict[str, str] = {}
    for rank in sorted(groups):
        deque(starmap(best.setdefault, chain.from_iterable(groups[rank])), 0)
    return best


def _stems(words: str) -> set[str]:
    return {stem(word) for word in words.lower().split() if not is_function_word(word)}
