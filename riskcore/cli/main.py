"""The entry point. Bad input ends with status 2 and a message, never a traceback.

Each command imports what it needs when it runs, so that `--help` waits for no library.
"""

import signal
import sys

import typer

from riskcore.cli import building, defining, launcher, reporting, using, watching
from riskcore.cli.options import remark, with_groups
from riskcore.cli.streams import keep_every_character
from riskcore.errors import OUT_OF_MEMORY, InputError, log_failure
from riskcore.version import __version__

commands = typer.Typer(
    help="Readable, honestly validated clinical risk models.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    launcher.app,
    reporting.plan,
    building.inspect,
    building.prepare,
    building.train,
    defining.define,
    using.predict,
    using.validate,
    watching.monitor,
    watching.update,
    reporting.report,
    reporting.calculator,
    watching.backup,
    watching.restore,
):
    commands.command()(with_groups(command))


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        print(f"riskcore {__version__}")
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["app", *arguments]
    keep_every_character()
    # Ending by an exception lets a command remove a file that it has half written.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        commands(arguments, prog_name="riskcore")
    except (InputError, MemoryError) as error:
        remark(f"Error: {error if isinstance(error, InputError) else OUT_OF_MEMORY}")
        sys.exit(2)
    except Exception as error:
        remark(log_failure(error))
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, earlier)
