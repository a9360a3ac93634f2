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
    return content if suffix == ".pdf" else converted(content, suffix, ".pdf", folder)


def converted(content, suffix, to, folder):
    work = Path(tempfile.mkdtemp(dir=folder))
    (source := work / f"report{suffix}").write_bytes(content)
    profile = f"-env:UserInstallation={(Path(folder) / 'office-profile').as_uri()}"
    options = ["--headless", "--convert-to", to[1:], "--outdir", work / "out"]
    command = [_program("soffice"), profile, *options, source]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return (work / "out" / f"report{to}").read_bytes()


def recalculated(content: bytes, folder) -> bytes:
    """A workbook as LibreOffice saves it, with the result of every formula."""
    return converted(content, ".xlsx", ".xlsx", folder)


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
