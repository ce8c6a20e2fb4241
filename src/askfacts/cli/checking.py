"""Check facts, and find stored ones that look wrong."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from askfacts.answer import Citation, spelled
from askfacts.cli import options
from askfacts.cli.asking import places
from askfacts.cli.batches import batch_of, reply_to_each
from askfacts.cli.screen import counted, first, note, progress_bar, say, say_json
from askfacts.facts import Value
from askfacts.questions import parse
from askfacts.verify.results import NO_IDEA, Check, Score

_CLAIM = '{"subject": "…", "relation": "…", "object": "…"}'
_LINES_AT_ONCE = 8192

seeded = click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, help="Changes the random draws."
)


@click.command(context_settings={"ignore_unknown_options": True})  # so that -5 is an object
@click.argument("claim", nargs=-1, metavar="SUBJECT RELATION OBJECT")
@batch_of('{"subject", "relation", "object"}')
@click.option(
    "--evidence",
    type=click.IntRange(0),
    metavar="N",
    help="List up to N facts that bear on a claim.  [default: 20, or 0 for a batch's guesses]",
)
@options.encoder
@options.common
def check(
    claim: tuple[str, ...],
    batch: IO[bytes] | None,
    evidence: int | None,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Say how likely a claim is.

    It is stated, contradicted, likely, unlikely or unknown.

    \b
      askfacts check Chai supplier "Exotic Liquids"
    """
    if len(claim) != (3 if batch is None else 0):
        raise click.UsageError("Give either SUBJECT RELATION OBJECT, each in quotes, or --batch.")
    with options.opened(db, model) as memory:
        if batch is not None:
            memory.sources()  # a missing memory is an error even for an empty batch
            check_all = partial(memory.check_all, evidence=evidence or 0)
            return reply_to_each(batch, _claim_in, check_all, _refusal, _LINES_AT_ONCE)
        subject, relation, end = claim
        result = memory.check(subject, relation, end, evidence=20 if evidence is None else evidence)
    if as_json:
        return say_json(result)
    guessed = result.verdict in ("likely", "unlikely")
    say(result.verdict + f"  (a guess: {_percent(result.probability)} true)" * guessed, bold=True)
    if result.reason:
        note("because", result.reason)
    _print_facts("from" if result.verdict in ("stated", "contradicted") else "see", result.evidence)


@click.command()
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="List at most this many."
)
@options.encoder
@options.common
def audit(limit: int, model: Path | None, db: Path, as_json: bool) -> None:
    """List the stored facts most likely to be wrong. Run `askfacts learn facts` first."""
    with options.opened(db, model) as memory, progress_bar() as progress:
        found = memory.audit(limit=limit, progress=progress)
    if as_json:
        return say_json(found)
    for suspect in found.suspects:
        say(_stated(suspect.fact), bold=True)
        note("because", suspect.reason)
        _print_facts("see", suspect.evidence)
    judged = counted(found.judged, "fact")
    if found.suspects:
        say(f"The least likely of {judged}. These are guesses: an unusual fact may be true.")
    else:
        say(f"None of {judged} looks wrong.")
    if found.unlearned:
        say(f"Not judged until you run `askfacts learn facts` again: {first(found.unlearned, 5)}")


@click.command("facts")
@click.option(
    "--dev",
    type=options.PATH,
    metavar="FILE",
    help='JSON Lines of {"subject", "relation", "object", "true"} to fit the probabilities to.',
)
@seeded
@options.encoder
@options.common
def learn_facts(dev: Path | None, seed: int, model: Path | None, db: Path, as_json: bool) -> None:
    """Train the model behind `check` and `audit` on the stored facts."""
    with options.opened(db, model) as memory, progress_bar() as progress:
        learned = memory.learn_facts(dev=dev, seed=seed, progress=progress)
    if as_json:
        return say_json(learned)
    facts, relations = counted(learned.facts, "fact"), counted(learned.relations, "relation")
    say(f"Learned from {facts} of {relations}.", bold=True)
    note("held out", _scored(learned.held_out, "hidden facts and made-up errors"))
    if learned.dev:
        note("dev", _scored(learned.dev, "labelled claims"))
    if learned.dev_unused:
        note("unused", f"{learned.dev_unused:,} that the facts settle, or that are unclear")


def _claim_in(line: bytes) -> tuple[str, str, Value]:
    from askfacts.memory.checking import claim_in

    return claim_in(parse(line, _CLAIM))


def _refusal(reason: str) -> dict[str, Any]:
    return Check("unknown", NO_IDEA, reason).to_dict()


def _stated(fact: Citation) -> str:
    where = f"  ({places([fact])})" if fact.source else ""
    return f"{fact.subject} → {fact.relation} → {spelled(fact.object)}{where}"


def _print_facts(label: str, facts: Iterable[Citation]) -> None:
    for at, fact in enumerate(facts):
        note("" if at else label, _stated(fact))


def _percent(probability: float) -> str:
    """Never 0% or 100%, so that a guess is not shown as certain."""
    return f"{min(max(round(100 * probability), 1), 99)}%"


def _scored(score: Score, what: str) -> str:
    return (
        f"{score.accuracy:.1%} right on {score.claims:,} {what};"
        f" calibration error {score.calibration_error:.3f}"
    )


COMMANDS: list[click.Command] = [check, audit]
LEARN_COMMANDS: list[click.Command] = [learn_facts]
