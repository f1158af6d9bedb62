"""redact."""

from typing import Annotated

import typer

from seenit.app.base import BaseSeenit
from seenit.cli.base import app, confirm, with_seenit
from seenit.cli.options import Json, Yes
from seenit.cli.output import print_result
from seenit.cli.progress import progress_bar
from seenit.support.counting import counted


@app.command()
@with_seenit
def redact(
    seen: BaseSeenit,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Apply today's redaction to everything in the store, and erase the old bytes."""
    confirm("Remove every secret that is found in the store? This cannot be undone.", yes or dry_run)
    with progress_bar("Redacting"):
        result = seen.redact_store(dry_run=dry_run)
    kinds = ", ".join(counted(count, kind.replace("_", " ")) for kind, count in result.kinds.items())
    done = f"{'Would redact' if dry_run else 'Redacted'} {kinds or 'secrets'} in {counted(result.records, 'record')}."
    print_result(result, done if result.records else "Found no secret in the store.", json)
