"""A computer with no compiler can install what `uv.lock` names."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parents[1]
LOCK = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))
ALLOWED = SpecifierSet(LOCK["requires-python"])
PYTHONS = [minor for minor in range(8, 30) if f"3.{minor}.1" in ALLOWED]


def linux(machine):
    """As old as Red Hat 8, whose C library is 2.28."""
    names = [f"manylinux_2_{minor}_{machine}" for minor in range(5, 29)]
    return [*names, f"manylinux2014_{machine}"]


SYSTEMS = {
    ("win32", "AMD64"): ["win_amd64"],
    ("darwin", "arm64"): list(tags.mac_platforms((14, 0), "arm64")),
    ("darwin", "x86_64"): list(tags.mac_platforms((14, 0), "x86_64")),
    ("linux", "x86_64"): linux("x86_64"),
    ("linux", "aarch64"): linux("aarch64"),
}


def installed(minor, system, machine):
    """Walks the lock from riskcore, as uv does on such a computer."""
    environment = {
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.1",
        "sys_platform": system,
        "os_name": "nt" if system == "win32" else "posix",
        "platform_machine": machine,
        "platform_python_implementation": "CPython",
        "implementation_name": "cpython",
    }
    found = {}
    waiting = [{"name": "riskcore", "extra": ["cluster"]}]
    while waiting:
        wanted = waiting.pop()
        if "marker" in wanted and not Marker(wanted["marker"]).evaluate(environment):
            continue
        (package,) = (
            each
            for each in LOCK["package"]
            if each["name"] == wanted["name"]
            and wanted.get("version") in (None, each.get("version"))
        )
        if package["name"] not in found:
            waiting += package.get("dependencies", [])
        for extra in wanted.get("extra", []):
            waiting += package["optional-dependencies"][extra]
        found[package["name"]] = package
    del found["riskcore"]
    return found


@pytest.mark.parametrize("system", SYSTEMS, ids="-".join)
@pytest.mark.parametrize("minor", PYTHONS)
def test_every_package_has_a_wheel(minor, system):
    platforms = SYSTEMS[system]
    usable = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    }

    def has_a_wheel(package):
        names = (wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
        return any(parse_wheel_filename(name)[3] & usable for name in names)

    packages = installed(minor, *system)
    assert {"numpy", "streamlit", "typst", "distributed"} <= packages.keys()
    assert [name for name, package in packages.items() if not has_a_wheel(package)] == []


@pytest.mark.parametrize("name", ["start-windows.cmd", "start-mac.command"])
def test_the_start_files_ask_for_those_pythons(name):
    (asked,) = re.findall(r'--python "(.+?)"', (ROOT / name).read_text("utf-8"))
    assert SpecifierSet(asked) == ALLOWED
