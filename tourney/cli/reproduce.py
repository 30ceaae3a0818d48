"""`tourney reproduce`."""

from pathlib import Path

import click


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="reports/reproduce",
    show_default=True,
    help="The folder for claims.html, which has the figures.",
)
def reproduce(names: tuple[str, ...], out: Path) -> int:
    """Check the papers' claims, or the named ones, against what tourney computes."""
    from tourney.claims.catalogue import claims_named
    from tourney.claims.claim import run_check
    from tourney.cli.progress import watching
    from tourney.core.files import make_folder
    from tourney.core.jit import on_compile
    from tourney.reporting.claims import print_checked, write_claims

    claims, results = claims_named(names), []
    make_folder(out)
    with watching(quiet=False) as watcher, on_compile(watcher.compiling):
        for claim in claims:
            results.append(run_check(claim))
            print_checked(results[-1])
    failed = [checked.claim.name for checked in results if not checked.passed]
    click.echo(f"{len(results) - len(failed)} of {len(results)} claims reproduce.")
    if failed:
        click.echo(f"Failing: {', '.join(failed)}")
    click.echo(f"Report: {write_claims(results, out)}")
    return 1 if failed else 0
