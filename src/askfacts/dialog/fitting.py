"""What the conversation says of a plan, which the reader of a single question cannot know."""

from askfacts.dialog.graph import Graph
from askfacts.dialog.history import Role, spine
from askfacts.dialog.intents import Intent, Move, figure
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.utterance import Utterance
from askfacts.dialog.words import pattern, words
from askfacts.facts import ValueType
from askfacts.plans import All, Attribute, Executor, Exists, Follow, Plan, Top
from askfacts.plans.trees import parts_of_type


def fits(
    plan: Plan, intent: Intent, utterance: Utterance, graph: Graph, executor: Executor
) -> bool:
    """Whether the plan could be what a follow-up asks."""
    assert intent.node
    pool, last = intent.node.referent, graph.history[-1].turn
    if plan == last.plan and (last.answered or utterance.has("else")):
        # "What else did he write?" is not "who wrote it?" over again.
        was_told_who = any(node.answers_who and not node.age for node in graph.nodes)
        return not (utterance.has("else") or (utterance.is_personal and was_told_who))
    # Nor is "what about Chang?" a question of yes or no about Chang and an earlier answer.
    only_names = utterance.has("about") and not (utterance.asks or utterance.content)
    if isinstance(plan, Exists) and intent.move is Move.ABOUT and only_names:
        return False
    if isinstance(plan, Exists) and utterance.seeks_a_value:
        return False
    is_listed = intent.move is Move.ABOUT and pool.is_set and pool.size == len(pool.members)
    # A ranking may go on from its winner: "which of them is the oldest player's club?".
    if not (is_listed and _asks_for_members(utterance)) or parts_of_type(plan, Top):
        return True
    result = executor.run(plan)
    return result.type is not ValueType.THING or set(result.members) <= set(pool.members)


def spreads_one(plan: Plan, utterance: Utterance, graph: Graph) -> bool:
    """Whether it takes "the film" for all films, though one was just spoken of."""
    *steps, start = spine(plan)
    if not (isinstance(start, All) and steps and all(isinstance(s, Follow) for s in steps)):
        return False
    singles = (node.referent for node in graph.nodes if node.referent.size == 1)
    return bool(utterance.definite) and any(start.kind in each.kinds for each in singles)


def is_winning_figure(plan: Plan, intent: Intent, utterance: Utterance) -> bool:
    """Whether it answers "how long is it?" with what its subject was just ranked by."""
    match _ranking(intent), plan:
        case Top(_, Attribute((*_, ranked_by))), Follow(_, step):
            return step == ranked_by and bool(_quality(utterance))
    return False


def winning_figure(intent: Intent, utterance: Utterance, likeness: Likeness) -> Plan | None:
    """ "Which is the tallest?", then in the same word "how tall is it?"."""
    top, root = _ranking(intent), _quality(utterance).rstrip("ye")
    if not (top and root and intent.node):
        return None
    is_same = any(stem.startswith(root) for stem in intent.node.source.turn.stems)
    return figure(top, top.measure, likeness) if is_same else None


def asks_for_names_too(utterance: Utterance) -> bool:
    """Whether a second question only asks which: "has he any sons? who are they?"."""
    ends = [at for at in utterance.core if utterance.tokens[at].norm == "?"]
    rest = range(ends[-1], len(utterance.tokens)) if ends else range(0)
    says_more = any(map(utterance.is_content, rest)) or any(
        s.start in rest for s in utterance.given
    )
    return not says_more and any(cue.name == "list" and cue.start in rest for cue in utterance.cues)


def _asks_for_members(utterance: Utterance) -> bool:
    """ "Which of them…", but not "of those, which suppliers…"."""
    which = (c for c in utterance.cues if c.name == "list")
    bare = (c for c in which if utterance.tokens[c.start].norm in words("which"))
    return utterance.chooses and any(not utterance.is_content(cue.end) for cue in bare)


def _ranking(intent: Intent) -> Top | None:
    node = intent.node
    if intent.move is not Move.ABOUT or node is None or node.role is not Role.ANSWER:
        return None
    top = node.referent.plan
    return top if isinstance(top, Top) and top.k == 1 else None


def _quality(utterance: Utterance) -> str:
    found = pattern(utterance.language, "how_much").fullmatch(utterance.text)
    return found["quality"].lower() if found else ""
