"""The systems that the README's table claims: check that they have wheels, or build their .vsix files."""

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

CLIENT = Path(__file__).resolve().parent
ROOT = CLIENT.parent


class Target(NamedTuple):
    uv_wheel: str
    """The platform tag of the uv that the .vsix carries."""
    python: str
    """The platform of the Python that runs the server."""


TARGETS = {
    "linux-x64": Target("manylinux_2_17_x86_64", "x86_64-manylinux_2_28"),
    "linux-arm64": Target("manylinux_2_28_aarch64", "aarch64-manylinux_2_28"),
    "darwin-x64": Target("macosx_12_0_x86_64", "x86_64-apple-darwin"),
    "darwin-arm64": Target("macosx_12_0_arm64", "aarch64-apple-darwin"),
    "win32-x64": Target("win_amd64", "x86_64-pc-windows-msvc"),
    "win32-arm64": Target("win_arm64", "x86_64-pc-windows-msvc"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("check", "package"))
    parser.add_argument("targets", nargs="*", help=f"for `package`: `native`, or of {', '.join(TARGETS)}")
    args = parser.parse_args()
    if args.job == "check":
        sys.exit("\n".join(failures()) or 0)
    for name in args.targets or TARGETS:
        package(native() if name == "native" else name, ROOT / f"backstory-{name}.vsix")


def failures() -> Iterator[str]:
    row = r"^\| (.+?) \| 3\.(\d+) to 3\.(\d+)[^|]*\| (`.+`) \|$"
    claims = re.findall(row, (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    claimed = set()
    for system, oldest, newest, targets in claims:
        macos = re.match(r"macOS (\d+)", system)
        environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{macos[1]}.0"} if macos else {})
        for name in re.findall(r"`(.+?)`", targets):
            claimed.add(name)
            for minor in range(int(oldest), int(newest) + 1):
                command = [find_uv_bin(), "pip", "compile", "--quiet", "--only-binary", ":all:", "pyproject.toml"]
                command += ["--python", sys.executable, "--python-version", f"3.{minor}"]
                command += ["--python-platform", TARGETS[name].python]
                done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
                if done.returncode:
                    yield f"{system}, {name}, Python 3.{minor}: {done.stderr}"
    yield from (f"The README has no row for {name}." for name in TARGETS.keys() - claimed)


def native() -> str:
    system = {"win32": "win32", "darwin": "darwin"}.get(sys.platform, "linux")
    return f"{system}-{'arm64' if sysconfig.get_platform().endswith(('arm64', 'aarch64')) else 'x64'}"


def package(name: str, vsix: Path) -> None:
    """`dist` holds what the universal one does. uv comes with its licences."""
    carried = CLIENT / "dist" / "uv"
    with tempfile.TemporaryDirectory() as scratch:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary", ":all:", "--dest", scratch]
        uv = f"uv=={importlib.metadata.version('uv')}"
        subprocess.run([*download, "--platform", TARGETS[name].uv_wheel, uv], check=True)
        carried.mkdir()
        try:
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                for member in filter(re.compile(r"/scripts/uv(\.exe)?$|/licenses/.").search, wheel.namelist()):
                    (carried / Path(member).name).write_bytes(wheel.read(member))
            npm = [shutil.which("npm") or "npm", "--silent", "run", "package", "--"]
            subprocess.run([*npm, "--target", name, "--out", vsix], cwd=CLIENT, check=True)
        finally:
            shutil.rmtree(carried)


if __name__ == "__main__":
    main()
