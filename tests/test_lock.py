"""The lock needs no compiler on any platform that the README names."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

LOCK = tomllib.loads((Path(__file__).parents[1] / "uv.lock").read_text("utf-8"))
PLATFORMS = {  # sys_platform, platform_machine: the wheels that fit, and the Pythons 3.x
    ("linux", "x86_64"): ("manylinux.*x86_64", [11, 12, 13]),
    ("linux", "aarch64"): ("manylinux.*aarch64", [11, 12, 13]),
    ("darwin", "arm64"): ("macosx.*(arm64|universal2)", [11, 12, 13]),
    ("darwin", "x86_64"): ("macosx.*(x86_64|universal2)", [11, 12, 13]),
    ("win32", "AMD64"): ("win_amd64", [11, 12, 13]),
    ("win32", "ARM64"): ("win_arm64", [12, 13]),
}


def needed(environment):
    """The locked packages that `make test` installs there."""
    (project,) = [package for package in LOCK["package"] if package["name"] == "mini-et"]
    groups = [project["dev-dependencies"][name] for name in ("book", "test", "lint", "marking")]
    edges, found = [edge for group in groups for edge in group], {}
    while edges:
        edge = edges.pop()
        key = edge["name"], *edge.get("extra", [])
        if key in found or not Marker(edge.get("marker", "os_name != ''")).evaluate(environment):
            continue
        (found[key],) = [
            package
            for package in LOCK["package"]
            if package["name"] == edge["name"]
            and edge.get("version") in (None, package.get("version"))
        ]
        edges += found[key].get("dependencies", [])
        for extra in key[1:]:
            edges += found[key].get("optional-dependencies", {}).get(extra, [])
    return [package for package in found.values() if package is not project]


@pytest.mark.parametrize("system, machine", PLATFORMS)
def test_every_locked_package_has_a_wheel(system, machine):
    pattern, minors = PLATFORMS[system, machine]
    lacking = []
    for minor in minors:
        environment = {
            "sys_platform": system,
            "platform_machine": machine,
            "os_name": "nt" if system == "win32" else "posix",
            "python_full_version": f"3.{minor}.9",
        }
        abi = f"cp3{minor}"
        usable = [*tags.cpython_tags((3, minor), [abi], ["x"]), *tags.compatible_tags((3, minor))]
        usable = {(tag.interpreter, tag.abi) for tag in usable}
        packages = needed(environment)
        assert {"numba", "jupyter-book", "pytest"} <= {package["name"] for package in packages}
        for package in packages:
            files = [wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", [])]
            if not any(
                (tag.interpreter, tag.abi) in usable
                and re.fullmatch(f"any|{pattern}", tag.platform)
                for file in files
                for tag in parse_wheel_filename(file)[3]
            ):
                lacking.append(f"{package['name']} {package['version']} on 3.{minor}")
    assert not lacking, lacking
