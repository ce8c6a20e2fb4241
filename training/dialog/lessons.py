"""Play conversations through, and note for each turn which intents lead to the right answer."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from askfacts.dialog import Conversation, Listener, picker
from askfacts.dialog.conversation import Situation, predict, situate
from askfacts.dialog.features import Features
from askfacts.dialog.graph import Graph, Node
from askfacts.dialog.history import referent
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.remembering import remembered, turn_of
from askfacts.dialog.trials import Trial, Trier
from askfacts.facts import Undecided
from askfacts.plans import Executor
from askfacts.reader import Verdict
from askfacts.reader.glossary import Floats
from training.dialog.scripts import Line, Script

DECLINED = 0.06  # the share of composed turns that are remembered as if they had been declined
MOST_READS = 5
LEAST_PRIOR = 0.004


@dataclass
class Lesson:
    features: Features
    right: NDArray[np.bool_]  # (intents,); all False if it is not known which is right
    # Where intents were carried out: their numbers, the picker's signs, and which gave the answer
    tried: NDArray[np.int64] | None = None
    signs: Floats | None = None
    answered: NDArray[np.bool_] | None = None


def study(script: Script, listener: Listener, random: Random, reads: bool) -> Iterator[Lesson]:
    """The conversation goes on from the right plan, and ends where none is known.

    Without `reads`, the reader is never run, so the script must say what each turn is about.
    """
    store, conversation = listener.store, Conversation()
    for line in script:
        if listener.reader.unreadable(line.question):
            return
        executor = Executor(store)
        utterance, likeness = listener.hear(line.question)
        graph = Graph(conversation.history, utterance, executor)
        situation = situate(utterance, graph, likeness)
        right = np.array([_is_meant(intent, line, executor) for intent in situation.intents])
        lesson, plan = Lesson(situation.features, right), line.plan
        if reads and (conversation.history or plan is None):
            trier = Trier(listener.reader, likeness, utterance, graph, executor, None)
            won = _try(lesson, situation, line, listener, trier)
            plan = plan or (won.plans[0] if won else None)
        if line.move is not None and not right.any():
            # A focus that is there, but that no speaker would point at so, teaches nothing.
            right[0] = not any(_is_about(node, line, executor) for node in graph.nodes)
        if conversation.history:
            yield lesson
        if plan is None and line.is_right:
            return
        if plan is None:
            if turn := remembered(
                utterance, None, 0, Verdict("unknown", [], None, executor), conversation.history
            ):
                conversation.remember(turn, store, executor)
        else:
            intent = situation.intents[int(right.argmax())] if right[1:].any() else Intent(Move.NEW)
            answered = line.move is None or random.random() > DECLINED
            sure = random.uniform(0.85, 1) if answered else 0.3
            turn = turn_of(utterance, intent, plan, sure, answered, conversation.history)
            try:
                conversation.remember(turn, store, executor)
            except Undecided:
                return


def _is_meant(intent: Intent, line: Line, executor: Executor) -> bool:
    if intent.plans:
        fits = line.is_right and any(line.is_right(executor.run(plan)) for plan in intent.plans)
        # A count of 0 or a "no" is too often right by chance.
        return (
            bool(fits)
            and line.move not in (Move.NEW, Move.MEASURE)
            and (line.move in (None, intent.move) or line.plan in intent.plans)
        )
    if intent.node is None or line.about is None:
        return intent.move is line.move is Move.NEW
    same = _is_about(intent.node, line, executor)
    # To narrow a list is to ask about it.
    is_list = line.move is Move.NARROW and line.about == getattr(line.plan, "source", None)
    return same and (intent.move is line.move or (is_list and intent.move is Move.ABOUT))


def _is_about(node: Node, line: Line, executor: Executor) -> bool:
    if line.about is None or isinstance(line.about, str):
        return node.referent.members == (line.about,)
    return node.referent.key == referent(line.about, executor).key


def _try(
    lesson: Lesson, situation: Situation, line: Line, listener: Listener, trier: Trier
) -> Trial | None:
    """Carry out the likeliest intents. Gives the surest trial that was right."""
    chances = np.array(predict(listener.model, situation.features)[0])
    tried, trials = [0], [Trial(situation.intents[0], (), (), 0.0, None)]
    # Where only answers are known, it is worth looking further for the intent that gives them.
    least = LEAST_PRIOR if line.move is not None else 0
    for at in 1 + np.argsort(-chances[1:]):
        found = any(t.results and line.is_right and line.is_right(t.results[0]) for t in trials)
        if chances[at] >= (0.02 if found else least) and trier.reads < MOST_READS:
            tried.append(at)
            trials.append(trier.attempt(situation.intents[at]))
    answered = [
        len(trial.results) == 1 and bool(line.is_right and line.is_right(trial.results[0]))
        for trial in trials
    ]
    lesson.tried, lesson.answered = np.array(tried), np.array(answered)
    lesson.signs = picker.signs(trials, chances[tried].tolist(), situation.graph)
    if line.move is None:
        lesson.right[lesson.tried[lesson.answered]] = True
    winners = [trial for trial, is_right in zip(trials, answered, strict=True) if is_right]
    return max(winners, key=lambda trial: trial.confidence, default=None)


def save(path: Path, collections: Iterable[list[Lesson]]) -> None:
    """A line for each collection."""
    with path.open("w", encoding="utf-8") as file:
        for lessons in collections:
            records = [{**vars(each), "features": vars(each.features)} for each in lessons]
            print(json.dumps(records, default=_as_json), file=file)


def load(path: Path) -> list[list[Lesson]]:
    with path.open(encoding="utf-8") as file:
        return [
            [Lesson(**{**each, "features": Features(**each["features"])}) for each in records]
            for records in (json.loads(line, object_hook=_as_array) for line in file)
        ]


def _as_json(array: np.ndarray) -> dict:
    return {
        "type": array.dtype.name,
        "shape": array.shape,
        "bytes": b64encode(array.tobytes()).decode(),
    }


def _as_array(record: dict) -> dict | np.ndarray:
    if "bytes" not in record:
        return record
    return np.frombuffer(b64decode(record["bytes"]), record["type"]).reshape(record["shape"]).copy()
