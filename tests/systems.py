"""What differs between Windows and the rest, so that one test can run on both."""

import ctypes
import errno
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
KILL = 9
KILLED_STATUS = KILL if WINDOWS else -signal.SIGKILL
needs_links = pytest.mark.skipif(WINDOWS, reason="Windows has links only for administrators")


@contextmanager
def held_open(path):
    """Holds a file as Excel does. Other systems are made to refuse what Windows would."""
    held = Path(path).resolve()

    def refusing(change):
        def refuse(*paths, **options):
            if not file.closed and any(Path(each).resolve() == held for each in paths):
                error = PermissionError(errno.EACCES, "In use")
                error.winerror = 32
                raise error
            change(*paths, **options)

        return refuse

    with held.open("rb") as file, pytest.MonkeyPatch.context() as patch:
        for name in () if WINDOWS else ("rename", "replace", "unlink"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        yield


def forbid_new_files(monkeypatch, folder):
    """Refuses as an access list does, which `os.access` does not see. A superuser is refused too."""
    tries = []

    def refusing(create):
        def refuse(path, *arguments, **options):
            place = Path(path).resolve()
            if place == folder or (place.parent == folder and not place.exists()):
                tries.append(path)
                assert len(tries) < 50, "it tries for ever"
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return create(path, *arguments, **options)

        return refuse

    for name in ("open", "mkdir"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


def access_list(path):
    """Who may use a file on Windows, in the language of security descriptors."""
    api, discretionary = ctypes.windll.advapi32, 4
    found, text = ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    assert api.GetFileSecurityW(
        str(path), discretionary, found, len(found), ctypes.byref(ctypes.c_ulong())
    )
    assert api.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        found, 1, discretionary, ctypes.byref(text), None
    )
    return text.value
