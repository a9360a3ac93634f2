"""Printing a DOCX or an XLSX with LibreOffice, and finding a PDF's words with Poppler."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def _program(name):
    if (found := shutil.which(name)) is None:
        stop = pytest.fail if os.environ.get("RISKCORE_REQUIRE_BROWSER") else pytest.skip
        stop(f"{name} is not on the PATH")
    return found


def as_pdf(content: bytes, suffix: str, folder) -> bytes:
    """The file as it prints. Calls with the same `folder` share a profile, and start sooner."""
    if suffix == ".pdf":
        return content
    work = Path(tempfile.mkdtemp(dir=folder))
    (source := work / f"report{suffix}").write_bytes(content)
    profile = f"-env:UserInstallation={(Path(folder) / 'office-profile').as_uri()}"
    subprocess.run(
        [
            _program("soffice"),
            profile,
            "--headless",
            "--convert-to",
            "pdf",
            "--outdir",
            work,
            source,
        ],
        check=True,
        capture_output=True,
        timeout=300,
    )
    return source.with_suffix(".pdf").read_bytes()


def near_the_edge(pdf: bytes, margin: float = 20) -> list[str]:
    """The words that come within `margin` points of the edge of their page."""
    command = [_program("pdftotext"), "-bbox", "-", "-"]
    found = subprocess.run(command, input=pdf, check=True, capture_output=True).stdout.decode()
    words = []
    for page in found.split("<page ")[1:]:
        width, height = map(float, re.findall(r'"([\d.]+)"', page)[:2])
        for place, word in re.findall(r"<word (.*?)>(.*?)</word>", page):
            left, top, right, bottom = map(float, re.findall(r'"(.*?)"', place))
            if min(left, top, width - right, height - bottom) < margin:
                words.append(word)
    return words
