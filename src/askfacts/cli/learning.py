"""Learn from questions and their answers."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from askfacts.cli import checking, options, ranking
from askfacts.cli.screen import counted, note, progress_bar, say, say_json, table

if TYPE_CHECKING:
    from askfacts.examples.example import Learned

_UNEXPLAINED_SHOWN = 10


@click.command()
@click.argument("file", type=options.PATH, required=False)
@click.option("--dev", type=options.PATH, help="Measure on these, not on a held-out part of FILE.")
@click.option(
    "--paraphrases", type=options.PATH, help="Two questions that mean the same, with a tab between."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed, the same result.")
@options.encoder
@options.common
def questions(
    file: Path | None,
    dev: Path | None,
    paraphrases: Path | None,
    seed: int,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Learn your users' wording from lines of {"question": …, "answers": […]}.

    The examples are kept, and each run learns from all of them; with no FILE, from those alone.
    """
    with options.opened(db, model) as memory, progress_bar() as progress:
        learned = memory.learn_questions(
            file, dev=dev, paraphrases=paraphrases, seed=seed, progress=progress
        )
    if as_json:
        say_json(learned)
    else:
        _print_report(learned)


class _Learn(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--reset` is a command that looks like an option, wherever it stands."""
        if "--reset" in args:
            args = ["reset", *(arg for arg in args if arg != "--reset")]
        return super().parse_args(ctx, args)


@click.command(hidden=True)
@click.argument("what", type=click.Choice(["questions", "facts", "clicks"]), required=False)
@options.common
def reset(what: str | None, db: Path, as_json: bool) -> None:
    """Forget what was learned, with its examples and corrections. The facts stay."""
    with options.opened(db) as memory:
        dropped = memory.reset_learning(what)
    if as_json:
        say_json({"reset": dropped})
    else:
        say(
            f"Forgot what was learned from {', '.join(dropped)}."
            if dropped
            else "Nothing to reset."
        )


@click.group(
    cls=_Learn, commands=[questions, reset, *checking.LEARN_COMMANDS, *ranking.LEARN_COMMANDS]
)
def learn() -> None:
    """Learn from example questions, from the stored facts, or from clicks.

    \b
      askfacts learn questions pairs.jsonl
      askfacts learn --reset              forget all that was learned or taught
      askfacts learn --reset questions    or just one part: questions, facts or clicks
    """


@click.command()
@click.argument("question")
@click.argument("answers", nargs=-1)
@click.option("--none", "is_empty", is_flag=True, help='The right answer is "none".')
@click.option("--decline", is_flag=True, help="The data cannot answer such a question.")
@options.encoder
@options.common
def teach(
    question: str,
    answers: tuple[str, ...],
    is_empty: bool,
    decline: bool,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Correct one question by giving all its ANSWERS. It holds for that wording about anything.

    \b
      askfacts teach "Who do we get Chai from?" "Exotic Liquids"
    """
    if bool(answers) + is_empty + decline != 1:
        raise click.UsageError("Give the answers, or --none, or --decline.")
    with options.opened(db, model) as memory:
        taught = memory.teach(question, None if decline else list(answers))
    if as_json:
        say_json(taught)
    else:
        say(f'Learned "{taught.wording}"')
        note("read as", taught.reading or "a question to decline")


def _print_report(learned: Learned) -> None:
    unexplained, before, after = learned.unexplained, learned.before, learned.after
    if learned.kept:
        used = counted(learned.examples, "example")
        say(f"Learned {counted(learned.wordings, 'wording')} from {used}.", bold=True)
    elif learned.held_out:
        say("Not kept: the held-out questions got worse. Nothing has changed.", bold=True)
    else:
        say("Not kept: no plan gives the answers of any example. Nothing has changed.", bold=True)
    if learned.held_out:
        rows = [
            [n, t.right, t.wrong, t.declined] for n, t in (("before", before), ("after", after))
        ]
        table([f"{learned.held_out} held out", "right", "wrong", "declined"], rows)  # type: ignore[arg-type]
    elif learned.kept:
        say("There were too few to measure on; give --dev FILE for a before and after.", dim=True)
    if unexplained:
        say(f"Not learned from: {counted(len(unexplained), 'example')}")
    for each in unexplained[:_UNEXPLAINED_SHOWN]:
        note(f"line {each.line} " if each.line else "earlier", f"{each.question}  ({each.reason})")
    if len(unexplained) > _UNEXPLAINED_SHOWN:
        note("", "--json lists them all")


COMMANDS: list[click.Command] = [learn, teach]
