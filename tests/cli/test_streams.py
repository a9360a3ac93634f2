import io
import os
import subprocess
import sys

import pytest

from riskcore.cli.streams import keep_every_character

TEXT = "“Größe 年齢” ≥ −0.25"


@pytest.mark.parametrize(
    ("encoding", "terminal", "expected"),
    [
        ("cp1252", False, '"Größe 年齢" >= -0.25'.encode()),
        ("cp932", False, '"Größe 年齢" >= -0.25'.encode()),
        ("utf-8", False, TEXT.encode()),
        ("latin-1", True, '"Größe '.encode("latin-1") + '年齢" >= -0.25'.encode()),
    ],
)
def test_no_sign_and_no_letter_is_lost(monkeypatch, encoding, terminal, expected):
    for name in ("stdout", "stderr"):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        stream.isatty = lambda: terminal
        monkeypatch.setattr(sys, name, stream)
    keep_every_character()
    for stream in (sys.stdout, sys.stderr):
        stream.write(TEXT)
        assert stream.buffer.getvalue() == expected


def test_a_redirected_command_keeps_its_minus_signs(tmp_path):
    (file := tmp_path / "a.csv").write_text("Δ under −0.25,died\n1,0\n2,1\n", "utf-8")
    shown = subprocess.run(
        [sys.executable, "-m", "riskcore", "inspect", file],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    ).stdout.decode()
    assert "Δ under -0.25" in shown and "?" not in shown
