import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("encoding", ["cp1252", "cp932"])
def test_a_redirected_command_keeps_its_signs_and_letters(tmp_path, encoding):
    (file := tmp_path / "a.csv").write_text("Größe 年齢 ≥ −0.25,died\n1,0\n2,1\n", "utf-8")
    shown = subprocess.run(
        [sys.executable, "-m", "riskcore", "inspect", file],
        env=os.environ | {"PYTHONIOENCODING": encoding},
        capture_output=True,
        check=True,
    ).stdout.decode()
    assert "Größe 年齢 ≥ −0.25" in shown and "?" not in shown
