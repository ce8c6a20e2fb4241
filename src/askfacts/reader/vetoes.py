"""Mistakes that a rule sees more surely than the network. Each lowers a plan's score."""

from collections.abc import Mapping
from dataclasses import replace

from askfacts.facts import UNTYPED, Relation, ValueType
from askfacts.reader.absurdities import absurdities
from askfacts.reader.actions import OPERATORS, Action, Op
from askfacts.reader.clues import Clues
from askfacts.reader.concepts import idle_words, measures_named
from askfacts.reader.features import (
    IN_SPAN,
    KIND_LISTED,
    KIND_MEANT,
    KIND_SPELT,
    LESS,
    LISTED,
    MEANT,
    MORE,
    NAMES_OTHER,
    SPELT,
    Features,
)
from askfacts.reader.kinship import ignores_sex
from askfacts.reader.possessives import Possessive, departures, possessive_of
from askfacts.reader.search import Proposal
from askfacts.reader.traits import TRAITS, voice_of
from askfacts.text import is_function_word, split, stem
from askfacts.text.language import word_set
from askfacts.text.words import is_working_word

PENALTY = 2.5  # in log-probability
_DATING = (Op.CURRENT, Op.NOT, Op.RANK, Op.TEST)  # each can pick out the latest row


def with_vetoes(plans: list[Proposal], clues: Clues, features: Features) -> list[Proposal]:
    names = {item for proposal in plans for item, _ in departures(clues, proposal.actions)}
    possessives = {item: possessive_of(clues, item) for item in names}
    rules = (
        _skips_a_name,
        _takes_a_near_miss,
        _takes_an_idle_word,
        _swaps_the_measure,
        _drops_a_negation,
        _runs_backwards,
        _cannot_arrive,
        _implies_too_much,
        _counts_something_else,
        _counts_another_kind,
        _answers_for_everything,
        _takes_a_running_figure,
        _takes_a_day_for_a_number,
    )

    # "Current" is no idle word where some plan can tell which rows hold today.
    says_now = any(token.norm in word_set("present_words") for token in clues.tokens)
    can_date = says_now and any(Action(Op.CURRENT) in proposal.actions for proposal in plans[:2])

    def judged(proposal: Proposal) -> Proposal:
        faults = sum(rule(proposal, clues, features) for rule in rules)
        faults += 3 * _ranks_by_level_for_change(proposal, clues, features)
        faults += 2 * _gives_a_figure_for_a_rank(proposal, clues, features)
        faults += 2 * _takes_all_for_the_former(proposal, clues, features)
        faults += ignores_sex(proposal.plan, clues)
        faults += absurdities(proposal, clues, features)
        faults += 2 * _misreads_a_possessive(proposal, clues, features, possessives)
        faults += can_date and not any(action.op in _DATING for action in proposal.actions)
        return replace(proposal, penalty=PENALTY * faults)

    return sorted(map(judged, plans), key=lambda proposal: -proposal.score)


def _skips_a_name(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """A whole name that is plainly typed as one is left out, which answers an easier question."""
    chosen = features.pairs[[action.item for action in proposal.actions]]
    used, spelt = (chosen[:, :, column].max(axis=0) > 0.9 for column in (IN_SPAN, SPELT))
    for mention in clues.mentions:
        span, first = slice(mention.start, mention.end), clues.tokens[mention.start]
        is_long = mention.end - mention.start > 1 + (first.kind == "han") or len(first.text) > 7
        is_capital = mention.start > 0 and mention.same_case and first.text[0].isupper()
        is_sure = mention.match in ("exact", "alias", "translated") and mention.score >= 0.8
        if is_sure and (is_long or is_capital) and not (used[span].any() or spelt[span].all()):
            return True
    return False


def _takes_a_near_miss(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "Wheel size" is asked for and "wheel count" is read: both are known, and they differ."""
    steps = [action.item for action in proposal.actions if 0 < action.item < clues.first_kind]
    partly = features.traits[steps, TRAITS.index("label spelt")] < 0.7
    pairs = features.pairs[steps]
    clashes = (pairs[:, :, SPELT] > 0.9) & (pairs[:, :, NAMES_OTHER] > 0.95)
    settled = (pairs[~partly, :, SPELT] > 0.9).any(axis=0) | (pairs[:, :, NAMES_OTHER] < 0.9).any(0)
    return bool((clashes[partly] & ~settled).any())


def _takes_a_day_for_a_number(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """In "from 3 to 9 May", 3 is a day. A year is a period and a number too, but a larger one."""
    dated = {(q.start, q.end) for q in clues.quantities if q.period}
    items = (
        a.item for a in proposal.actions if clues.first_quantity <= a.item < clues.first_phrase
    )
    return any(
        q.value is not None and q.value <= 31 and not q.period and (q.start, q.end) in dated
        for q in map(clues.quantity, items)
    )


def _runs_backwards(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """The label is an English verb, and the question's word order puts its doer the other way."""
    start, *rest = proposal.actions
    first = next((a for a in rest[:2] if a.op in (Op.FOLLOW, Op.STEP)), None)
    if start.op is not Op.THING or first is None or clues.atlas.reverse[first.item - 1] < 0:
        return False
    label = clues.atlas.relation(first.item - 1).label
    voice, words = voice_of(label), [token.norm for token in clues.tokens]
    verb = stem(split(label)[0].norm) if label else ""
    places = [i for i, word in enumerate(words) if stem(word) == verb]
    if voice not in ("s", "past", "by") or len(places) != 1:
        return False
    at, name = places[0], clues.span(start.item)
    is_subject = name.stop == at
    is_object = name.start == at + 1 or (name.start == at + 2 and words[at + 1] == "by")
    is_noun = words[at].endswith(("er", "or", "ers", "ors")) or words[0] not in word_set("openers")
    if is_noun or not (is_subject or is_object):
        return False
    before = words[name.start - 1] if is_subject and name.start else ""
    passive = "by" in words[at + 1 : at + 2] or before in word_set("passive_helpers")
    if is_subject and not passive and before not in word_set("active_helpers"):
        return False
    from_doer = (voice == "by") == clues.atlas.steps[first.item - 1].inverse
    return from_doer != (is_subject != passive)


def _takes_an_idle_word(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """A "fax number" is a fax, so a column called "number" is not it."""
    idle = idle_words([token.norm for token in clues.tokens])
    steps = [action.item for action in proposal.actions if 0 < action.item < clues.first_kind]
    pairs = features.pairs[steps]
    return any(
        (pairs[:, last, SPELT] > 0.9).any() and pairs[:, first, [SPELT, LISTED]].max() < 0.6
        for first, last in idle
    )


def _swaps_the_measure(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """A measure is named that the memory lacks, and a number that no word asks for is used."""
    steps = [action.item for action in proposal.actions if 0 < action.item < clues.first_kind]
    numbers = [item for item in steps if clues.atlas.after[item - 1].type is ValueType.NUMBER]
    support = features.pairs[numbers][:, :, [SPELT, MEANT, LISTED]].max(axis=(1, 2), initial=0)
    is_derived = any(action.op in OPERATORS for action in proposal.actions)
    if is_derived or not numbers or support.max() >= 0.55:
        return False
    # "Shorter" points to a length, even to one that is kept as text and so cannot be compared.
    texts = [i + 1 for i, r in enumerate(clues.atlas.relations) if r.type is ValueType.TEXT]
    if features.pairs[texts][:, :, [MORE, LESS]].max(initial=0) > 0.9:
        return True
    known = features.pairs[: clues.first_mention][:, :, [SPELT, KIND_SPELT, LISTED]].max(
        axis=(0, 2)
    )
    used = features.pairs[[action.item for action in proposal.actions], :, IN_SPAN].max(axis=0)
    named = measures_named([token.norm for token in clues.tokens])
    if proposal.actions[-2].op is Op.HOW_MANY and len(clues.atlas.kinds) == 1:
        named = [words for words in named if words.start != _counted(clues)]  # the rows
    return any(max(known[words].max(), used[words].max()) < 0.55 for words in named)


def _takes_a_running_figure(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """What went on food is not the balance after it, where the rows have amounts of their own."""
    steps = [action.item for action in proposal.actions if 0 < action.item < clues.first_kind]
    content = [at for at, token in enumerate(clues.tokens) if not is_working_word(token.norm)]

    def is_called(relation: Relation, labels: str) -> bool:
        words = relation.label.split()
        return relation.type is ValueType.NUMBER and not word_set(labels).isdisjoint(words)

    return any(
        features.pairs[item][content][:, [SPELT, LISTED]].max(initial=0) < 0.55
        for item in steps
        if is_called(own := clues.atlas.relation(item - 1), "running_labels")
        for other in clues.atlas.relations
        if other is not own and is_called(other, "flow_labels")
        if other.subjects.keys() & own.subjects.keys()
    )


def _counts_something_else(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "How many passengers" is answered by counting the ends of a link that no word asks for."""
    *_, step, total, _ = (Action(Op.END), Action(Op.END), *proposal.actions)
    if (step.op, total.op) != (Op.FOLLOW, Op.HOW_MANY):
        return False
    columns = [SPELT, MEANT, LISTED, KIND_SPELT, KIND_MEANT, KIND_LISTED]
    content = [at for at, token in enumerate(clues.tokens) if not is_function_word(token.norm)]
    return bool(features.pairs[step.item][content][:, columns].max(initial=0) < 0.55)


def _counted(clues: Clues) -> int | None:
    """Where the word after "how many" is."""
    places = range(2, len(clues.tokens))
    return next((at for at in places if clues.says("counting_words", (at - 2, at - 1))), None)


def _counts_another_kind(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "How many songs" names the tracks, and the albums are counted."""
    *_, step, total, _ = (Action(Op.END), Action(Op.END), *proposal.actions)
    if (step.op, total.op) != (Op.FOLLOW, Op.HOW_MANY) or (at := _counted(clues)) is None:
        return False
    kinds = features.pairs[clues.first_kind : clues.first_mention, at]
    noun = features.pairs[step.item, at : at + 3][:, [SPELT, LISTED, KIND_SPELT, KIND_LISTED]]
    return bool(kinds[:, [KIND_SPELT, KIND_LISTED]].max() > 0.9 and noun.max() < 0.6)


def _unmatched(proposal: Proposal, features: Features) -> list[int]:
    chosen = features.pairs[[item for _, item in proposal.actions]]
    best = chosen[:, :, [IN_SPAN, SPELT, LISTED]].max(axis=(0, 2))
    return [at for at, match in enumerate(best) if match < 0.55]


def _takes_all_for_the_former(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """The "former members" are not the members, where no date or flag is read."""
    is_look_up = {op for op, _ in proposal.actions} <= {Op.THING, Op.FOLLOW, Op.OF_KIND, Op.LIST}
    return is_look_up and clues.says("former_words", _unmatched(proposal, features))


def _gives_a_figure_for_a_rank(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "Its rank by price" is not its price."""
    is_look_up = [op for op, _ in proposal.actions] == [Op.THING, Op.FOLLOW, Op.LIST]
    return is_look_up and clues.says("standing_words", _unmatched(proposal, features))


def _ranks_by_level_for_change(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "Grew the most" is not "is the largest", unless a column holds the growth."""
    ops = {action.op for action in proposal.actions}
    is_level = Op.RANK in ops and Op.MINUS not in ops
    return is_level and clues.says("change_words", _unmatched(proposal, features))


def _answers_for_everything(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "The price of zzz" is answered with every price, as nothing is called that."""
    if [op for op, _ in proposal.actions] != [Op.KIND, Op.FOLLOW, Op.LIST]:
        return False
    *_, before, last = [-1, -1, *(at for at, t in enumerate(clues.tokens) if t.kind != "mark")]
    if not clues.says("about_words", [before]) or is_function_word(clues.tokens[last].norm):
        return False
    chosen = features.pairs[[item for _, item in proposal.actions], last]
    return bool(chosen[:, [SPELT, LISTED, KIND_SPELT, KIND_LISTED]].max() < 0.55)


def _drops_a_negation(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """ "Not 4" is read as "is 4"."""
    ops = {action.op for action in proposal.actions}
    starts = [clues.span(item).start for op, item in proposal.actions if op is Op.BOUND]
    if len(starts) != 1 or Op.EQUAL not in ops or Op.NOT in ops:
        return False
    before = clues.tokens[max(starts[0] - 2, 0) : starts[0]]
    return any(token.norm in word_set("negations") for token in before)


def _misreads_a_possessive(
    proposal: Proposal,
    clues: Clues,
    features: Features,
    possessives: Mapping[int, Possessive | None],
) -> bool:
    """The link is taken against the grammar, or a chain of them is cut short."""
    ops = [action.op for action in proposal.actions]
    steps = [item - 1 for op, item in proposal.actions if op in (Op.FOLLOW, Op.STEP)]

    def is_cut_short(links: tuple[int, ...]) -> bool:
        """A step may stand in for a link, but not if other words ask for it."""
        others = [s for s in steps if s not in links and clues.atlas.reverse[s] not in links]
        asked = features.pairs[[s + 1 for s in others]][:, :, [SPELT, LISTED]].max(axis=2) > 0.7
        chain = features.pairs[[link + 1 for link in links], :, SPELT].max(axis=0) > 0.4
        elsewhere = int(asked[:, ~chain].any(axis=1).sum())
        return len(steps) + ops.count(Op.REPEAT) - elsewhere < len(links)

    return any(
        step == clues.atlas.reverse[said.step] or (len(said.links) > 1 and is_cut_short(said.links))
        for item, step in departures(clues, proposal.actions)
        if (said := possessives[item]) and not clues.atlas.relation(said.step).undirected
    )


def _implies_too_much(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """A link such as "disjoint with" or "see also" is never meant unless a word asks for it."""
    steps = (action.item for action in proposal.actions if 0 < action.item < clues.first_kind)
    return any(
        features.pairs[item][:, [SPELT, MEANT, LISTED]].max() < 0.55
        for item in steps
        if clues.atlas.relation(item - 1).label.partition(" ")[0] in word_set("unimplied_words")
    )


def _cannot_arrive(proposal: Proposal, clues: Clues, features: Features) -> bool:
    """A thing is left by a link that it lacks, and that no word asks for.

    That is sensible only for a thing of a type that has the link, and not the other way round.
    """
    for item, step in departures(clues, proposal.actions):
        shares = clues.scopes[item - clues.first_mention].steps
        lacks, has_reverse = shares.get(step, 0) <= 0, shares.get(clues.atlas.reverse[step], 0) > 0
        asked = features.pairs[step + 1][:, [SPELT, MEANT, LISTED]].max() > 0.7
        is_odd = has_reverse or clues.mention(item).kind == UNTYPED
        if is_odd and step >= 0 and lacks and not asked:
            return True
    return False
