"""List what is wrong in written collections: `python -m training.check FILE…`."""

from collections.abc import Iterator
from pathlib import Path

import click

from askfacts.facts import AskFactsError
from askfacts.plans import Executor
from training.catalogue import Catalogue, PlanError
from training.corpora.written import Written, plans_of, read

EMPTY = "empty result"


def faults(written: Written) -> Iterator[tuple[int, str]]:
    """Each line that is left out of training, with the reason, and each plan that finds nothing."""
    yield from written.faults
    catalogue = Catalogue(written.store())
    for entry in written.entries:
        try:
            plans = plans_of(entry, catalogue)
        except (PlanError, AskFactsError) as error:
            yield entry.line, str(error)
            continue
        if not entry.questions:
            yield entry.line, "a plan with no question"
        elif plans and not Executor(catalogue.store).run(plans[0]).members:
            yield entry.line, f"{EMPTY}: {entry.notation}"


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--data", type=Path, default=".", help="The folder of public data sets.")
def main(files: tuple[Path, ...], data: Path) -> None:
    """Print each plan that fails or finds nothing. Only a failure gives a non-zero exit."""
    failed = 0
    for path in files:
        try:
            written = read(path, data)
            found = list(faults(written))
        except AskFactsError as error:
            click.echo(f"{path.name}: {error}")
            failed += 1
            continue
        for line, reason in found:
            click.echo(f"{path.name}:{line}: {reason}")
        empty = sum(reason.startswith(EMPTY) for _, reason in found)
        questions = sum(len(entry.questions) for entry in written.entries)
        click.echo(
            f"{path.name}: {len(written.entries)} plans, {questions} questions, "
            f"{len(found) - empty} failed, {empty} empty"
        )
        failed += len(found) - empty
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
