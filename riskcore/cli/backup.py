"""`riskcore backup`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.errors import InputError


def backup(
    out: Annotated[Path, Option(help="A new folder. It will hold the patients.")],
    workspace: options.Folder = None,
) -> None:
    """Copy the whole workspace, also while the app is running. The copy opens as a workspace."""
    from riskcore.cli.outputs import check_outside_workspaces
    from riskcore.cli.projects import workspace_in
    from riskcore.formats.writing import explained
    from riskcore.services.backups import back_up
    from riskcore.text import counted
    from riskcore.workspace.catalogue import default_folder, is_workspace
    from riskcore.workspace.catalogue_recovery import LOST
    from riskcore.workspace.workspace import Workspace

    if not is_workspace(workspace):
        raise InputError(
            f"There is no workspace in “{workspace or default_folder()}”. Give its folder (--workspace)."
        )
    lost = [LOST] if Workspace(workspace).catalogue.lost_projects() else []
    source = workspace_in(workspace)
    with explained(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(
                f"“{out}” already exists, and is left alone. Give a new folder's name."
            )
    check_outside_workspaces(out, workspace)
    damaged = lost + back_up(source, out.resolve())
    print(f"Saved {out}: {counted(len(Workspace(out).projects()), 'project')}.")
    if damaged:
        raise InputError(f"The backup was made, but: {' '.join(damaged)}")
