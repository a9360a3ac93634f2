"""`riskcore restore`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options


def restore(
    project: options.ProjectArgument,
    source: Annotated[
        Path | None, Option("--from", help="A backup's folder, if riskcore's own copy is lost too.")
    ] = None,
    accept_loss: Annotated[
        bool,
        Option("--accept-loss", help="Go on without entries that no copy has. The models pause."),
    ] = False,
    workspace: options.Folder = None,
) -> None:
    """Restore a project's ledger that was deleted or damaged."""
    from riskcore.cli.projects import open_project
    from riskcore.services import backups

    found = backups.restore(open_project(project, workspace), source, accept_loss)
    paused = " Some stay lost, so the models are paused." if found.lost else ""
    print(f"The ledger was restored. Entries brought back: {found.entries:,}.{paused}")
