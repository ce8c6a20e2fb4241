"""Plans that no one could mean, whatever the schema's words. Each lowers a plan's score."""

from collections.abc import Collection, Iterator
from itertools import combinations

from askfacts.facts import Period, Schema, Step, ValueType
from askfacts.plans import Plan
from askfacts.plans.algebra import (
    All,
    Attribute,
    Between,
    Calculate,
    Compare,
    Condition,
    Either,
    Exists,
    Follow,
    Has,
    Not,
    Things,
    Total,
    Where,
)
from askfacts.plans.trees import parts_of_type
from askfacts.reader.actions import Op
from askfacts.reader.clues import Clues
from askfacts.reader.conditions import FEW_VALUES
from askfacts.reader.features import IN_SPAN, SPELT, Features
from askfacts.reader.figures import misread_figures
from askfacts.reader.search import Proposal
from askfacts.text import singular
from askfacts.text.units import unit_spellings

_WHOLE = ("exact", "alias", "key")


def absurdities(proposal: Proposal, clues: Clues, features: Features) -> int:
    items = [action.item for action in proposal.actions]
    taken = features.pairs[items][:, :, [IN_SPAN, SPELT]].max(axis=(0, 2)) > 0.4
    free = [at for at, is_taken in enumerate(taken) if not is_taken]
    averages = any(action.op in (Op.MEAN, Op.AVERAGE) for action in proposal.actions)
    return (
        2 * _contradicts_itself(proposal.plan, clues.atlas.schema)
        + 2 * (clues.says("beyond_words", free) or (clues.says("median_words", free) > averages))
        + is_tautology(proposal.plan)
        + 3 * _takes_some_for_only(proposal, clues, free)
        + _invents_an_or(proposal.plan, clues)
        + 2 * _says_yes_to_which(proposal, clues)
        + _takes_either_for_both(proposal.plan, clues)
        + _counts_rows_for_a_figure(proposal, clues)
        + 2 * _reads_what_is_counted(proposal.plan, clues)
        + _counts_one_named_row(proposal, clues)
        + 2 * _counts_for_an_amount(proposal.plan, clues)
        + misread_figures(proposal, clues, free)
        + _ignores_capitals(proposal, clues)
    )


def _conjunctions(plan: Plan) -> Iterator[list[Condition]]:
    for where in parts_of_type(plan, Where):
        conditions = [where.condition]
        while isinstance(source := where.source, Where):
            conditions.append((where := source).condition)
        yield conditions


def _contradicts_itself(plan: Plan, schema: Schema) -> bool:
    """A column with one value in each row is fixed, and then tested again."""

    def tested(condition: Condition) -> Attribute | None:
        match condition:
            case Compare(Attribute(path)) | Between(Attribute(path)) | Not(Has(path)) if path:
                relations = [schema.relations[step.relation] for step in path if not step.inverse]
                is_single = all(each.count == each.subject_count for each in relations)
                return Attribute(path) if is_single and len(relations) == len(path) else None
        return None

    def fixes(condition: Condition, other: Condition) -> bool:
        match condition, other:
            case Compare(_, "=", Period() as one), Compare(_, "=", Period() as two):
                return one.end <= two.start or two.end <= one.start
            case Compare(_, "=", Things(ours)), Compare(_, "=", Things(theirs)):
                return set(ours).isdisjoint(theirs)
            case Compare(_, "=", str() | int() | float()), _:
                return condition != other
        return False

    return any(
        tested(one) and tested(one) == tested(other) and (fixes(one, other) or fixes(other, one))
        for conditions in _conjunctions(plan)
        for one, other in combinations(conditions, 2)
    )


def is_tautology(plan: Plan) -> bool:
    """The colour of the rows whose colour is red."""
    if not isinstance(plan, Follow) or not isinstance(plan.source, Where):
        return False
    return any(
        isinstance(test, Compare) and isinstance(test.operand, str) and test.comparison == "="
        for test in next(_conjunctions(plan))
        if getattr(test, "measure", None) == Attribute((plan.step,))
    )


def _takes_some_for_only(proposal: Proposal, clues: Clues, free: Collection[int]) -> bool:
    """Those who sell "only tea" are not all those who sell tea."""
    places = [at for at in free if clues.says("only_words", [at])]
    if not (places and places[0]) or clues.says("only_leads", [places[0] - 1]):
        return False
    ops = (Op.THING, Op.VALUE, Op.MATCH)
    names = (clues.span(item).start for op, item in proposal.actions if op in ops)
    is_last = all(token.kind == "mark" for token in clues.tokens[places[0] + 1 :])
    if not is_last and all(name - places[0] not in (1, 2, 3) for name in names):
        return False
    relations = clues.atlas.schema.relations
    # Each step, as it is taken from the answer back to the name.
    steps = [step for each in parts_of_type(proposal.plan, Attribute) for step in each.path]
    steps += [each.step.reverse() for each in parts_of_type(proposal.plan, Follow)]
    return any(
        own.count > (own.object_count if step.inverse else own.subject_count)
        for step in steps
        if (own := relations[step.relation]).type is ValueType.THING or not step.inverse
    )


def _invents_an_or(plan: Plan, clues: Clues) -> bool:
    """ "And" can join two values of one column, but only "or" offers two columns."""
    return not clues.says("or_words") and any(
        isinstance(either.left, Compare)
        and isinstance(either.right, Compare)
        and either.left.measure != either.right.measure
        and type(either.left.operand) is not type(either.right.operand)
        for either in parts_of_type(plan, Either)
    )


def _says_yes_to_which(proposal: Proposal, clues: Clues) -> bool:
    plan = proposal.plan
    is_flag = isinstance(plan, Exists) or (isinstance(plan, Calculate) and plan.operator in "<>")
    if clues.says("question_words", [0]) and clues.tokens[0].kind == "word":
        return is_flag
    # "Does anyone remember its author?" claims nothing that could be true or false.
    given = sum(bool(clues.span(item)) or op is Op.TEST for op, item in proposal.actions)
    return is_flag and given < 2 and clues.says("knowing_words") and not clues.says("if_words")


def _takes_either_for_both(plan: Plan, clues: Clues) -> bool:
    """Where a cell can hold several values, "both" asks for one that has the two."""
    if not clues.says("both_words") or clues.says("or_words"):
        return False
    return any(
        relation.count > relation.subject_count
        for either in parts_of_type(plan, Either)
        for step in parts_of_type(either, Step)
        for relation in [clues.atlas.schema.relations[step.relation]]
    )


def _counts_rows_for_a_figure(proposal: Proposal, clues: Clues) -> bool:
    """ "How many visitors" is no count of rows where a column holds the number of visitors."""
    if all(op not in (Op.HOW_MANY, Op.COUNT) for op, _ in proposal.actions):
        return False
    used = {step.relation for step in parts_of_type(proposal.plan, Step)}
    numbers = (r for r in clues.atlas.relations if r.type is ValueType.NUMBER)
    unused = {r.label for r in numbers if r.key not in used and singular(r.label) != r.label}
    unused -= {kind.label for kind in clues.atlas.schema.kinds.values()}
    return any(
        token.norm in unused and clues.says("counting_words", (at - 2, at - 1))
        for at, token in enumerate(clues.tokens)
    )


def _reads_what_is_counted(plan: Plan, clues: Clues) -> bool:
    """ "How many fines" is no sum or list of a column called "fine" that has cents."""
    match plan:
        case Total("sum", _, Attribute((*_, step))) | Follow(Where() | All(), step):
            column = clues.atlas.schema.relations[step.relation]
            return any(isinstance(value, float) for value in column.examples) and any(
                token.norm != singular(token.norm) == column.label.split(" ")[-1]
                for at, token in enumerate(clues.tokens)
                if clues.says("counting_words", (at - 2, at - 1))
                if token.norm not in unit_spellings()
            )
    return False


def _counts_for_an_amount(plan: Plan, clues: Clues) -> bool:
    """ "How much" asks for no number of rows."""
    is_count = isinstance(plan, Total) and plan.function in ("count", "distinct")
    return is_count and clues.says("mass_words")


def _counts_one_named_row(proposal: Proposal, clues: Clues) -> bool:
    """A name or code that only one row can have is counted."""
    start, *rest = proposal.actions
    if start.op is not Op.VALUE or [op for op, _ in rest] != [Op.HOW_MANY, Op.END]:
        return False
    relation = clues.atlas.schema.relations[clues.mention(start.item).relation or ""]
    return relation.count == relation.object_count > FEW_VALUES


def _ignores_capitals(proposal: Proposal, clues: Clues) -> bool:
    """A word in capitals is the code that is spelt so, and not the name that is like it."""
    named = range(clues.first_mention, clues.first_quantity)
    return any(
        not ours.same_case and other.same_case and other.score >= ours.score - 0.2
        for ours in (clues.mention(item) for _, item in proposal.actions if item in named)
        if ours.end == ours.start + 1 and clues.tokens[ours.start].text.isupper()
        for other in clues.mentions
        if (other.start, other.end) == (ours.start, ours.end) and other.match in _WHOLE
        if not set(ours.things) & set(other.things)
    )
