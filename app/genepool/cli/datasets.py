"""The commands that list and delete the datasets of a running service."""

from typing import Annotated

import typer

from genepool.cli.terminal import explaining_errors, print_json

app = typer.Typer(help="List and delete the datasets at GENEPOOL_URL.", no_args_is_help=True)


@app.command("list")
def list_datasets(
    as_json: Annotated[bool, typer.Option("--json", help="Print them as JSON.")] = False,
) -> None:
    """List the datasets, newest first: id, format, stored bytes, jobs that use it, and date."""
    from genepool.client import Client

    with explaining_errors(), Client(retries=2) as client:
        found = list(client.datasets())
    if as_json:
        print_json([each.model_dump(mode="json") for each in found])
        return
    for each in found:
        cells = (each.id, each.format, each.bytes, each.jobs, f"{each.created_at:%Y-%m-%d}")
        typer.echo("\t".join(map(str, cells)))


@app.command()
def delete(ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Delete datasets that no stored job uses."""
    from genepool.client import Client

    with explaining_errors(), Client(retries=2) as client:
        for identifier in ids:
            client.delete_dataset(identifier)
