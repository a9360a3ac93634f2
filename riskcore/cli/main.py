"""The entry point. Bad input ends with status 2 and a message, never a traceback.

Each command imports what it needs when it runs, so that `--help` waits for no library.
"""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from riskcore.cli.options import with_groups
from riskcore.cli.terminal import remark
from riskcore.errors import OUT_OF_MEMORY, InputError, log_failure
from riskcore.version import __version__

# Each is the function of that name in the module of that name.
COMMANDS = (
    *("app", "plan", "inspect", "prepare", "train", "define", "predict", "validate"),
    *("monitor", "update", "report", "calculator", "backup", "restore"),
)


def command_line(names: Sequence[str] = COMMANDS) -> typer.Typer:
    """Builds the parser for these commands."""
    commands = typer.Typer(
        help="Readable, honestly validated clinical risk models.",
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=lambda: None,  # or Typer would not expect a lone command's name
    )
    for name in names:
        commands.command()(with_groups(getattr(import_module(f"riskcore.cli.{name}"), name)))
    return commands


def main(arguments: list[str] | None = None) -> None:
    """Runs the command that the arguments name, or else starts the app."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Python would otherwise walk every loaded module as it ends, a fifth of a short command's time.
        atexit.register(gc.freeze)
        gc.set_threshold(10_000)  # and again and again while they load
    if arguments == ["--version"]:
        print(f"riskcore {__version__}")
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["app", *arguments]
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a file or a pipe a code page that lacks most signs and letters.
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    commands = command_line(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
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
