"""Scores `tercet compile` on other people's shaders, with judges that share no code with it.

files.tsv names each shader by crate, version, path and checksum. entries.tsv lists the entry points, and marks as out
of scope those that need what GLSL ES lacks: compute, storage, multisampled textures or cube arrays. The shaders belong
to their authors, so they are unpacked into the build folder and never committed.
"""

import argparse
import csv
import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONTEXTS = {"glsl100": "webgl", "glsl300": "webgl2"}
SUFFIXES = {"vertex": "vert", "fragment": "frag"}
LEAST_SHARE = 0.99
CHROMIUM_FLAGS = [
    "--headless", "--dump-dom", "--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-watchdog",
    "--no-first-run", "--disable-quic", "--disable-background-networking", "--disable-component-update",
    "--disable-sync",
]  # fmt: skip


@dataclass
class Check:
    """One line of the score. It passes unless it has a fault."""

    row: str
    subject: str
    fault: str = ""
    context: str = ""
    stages: dict[str, str] = field(default_factory=dict)


def table(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def package(crate: str, version: str) -> Path:
    """The crate's archive in Cargo's cache, which `cargo info` fills."""
    cache = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry", "cache")
    pattern = f"*/{crate}-{version}.crate"
    if not any(cache.glob(pattern)):
        print(f"Fetching {crate} {version}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as outside_the_workspace:
            command = ["cargo", "info", "--quiet", f"{crate}@{version}"]
            subprocess.run(command, cwd=outside_the_workspace, check=True, stdout=subprocess.DEVNULL)
    return next(cache.glob(pattern))


def fetch(row: dict[str, str], folder: Path) -> Path:
    crate, version, path, digest = row["crate"], row["version"], row["path"], row["sha256"]
    source = folder / f"{crate}__{digest[:8]}__{Path(path).name}"
    if not source.exists() or hashlib.sha256(source.read_bytes()).hexdigest() != digest:
        with tarfile.open(package(crate, version)) as archive:
            member = archive.extractfile(f"{crate}-{version}/{path}")
            contents = member.read() if member else b""
        if hashlib.sha256(contents).hexdigest() != digest:
            sys.exit(f"{path} in {crate} {version} does not have the checksum in files.tsv")
        source.write_bytes(contents)
    return source


def unset_overrides(source: Path) -> list[str]:
    code = re.sub(r"//.*", "", source.read_text(encoding="utf-8"))
    return re.findall(r"\boverride\s+(\w+)[^=;]*;", code)


def compile_file(tercet: Path, source: Path, out: Path) -> str:
    """Sets each override that has no default to 1. Gives the first error, if there is one."""
    settings = [f"--set={name}=1" for name in unset_overrides(source)]
    command = [str(tercet), "compile", str(source), "--out", str(out), *settings]
    said = subprocess.run(command, check=False, capture_output=True, text=True, timeout=120).stderr
    return next((line for line in said.splitlines() if line.startswith("error")), "")


def spirv_fault(module: Path) -> str:
    command = ["spirv-val", "--target-env", "vulkan1.1", str(module)]
    judged = subprocess.run(command, check=False, capture_output=True, text=True)
    return (judged.stderr or "refused") if judged.returncode else ""


def checks_of(tercet: Path, source: Path, entries: list[dict[str, str]], out: Path) -> list[Check]:
    """Judges the SPIR-V at once, and leaves the GLSL in the checks for the browser."""
    missing = compile_file(tercet, source, out) or "not written"
    built = out / source.stem / "default"

    def for_browser(row: str, subject: str, target: str, stages: list[dict[str, str]]) -> Check:
        paths = {entry["stage"]: built / f"{entry['entry']}.{target}.{SUFFIXES[entry['stage']]}" for entry in stages}
        if not all(path.exists() for path in paths.values()):
            return Check(row, subject, missing)
        texts = {stage: path.read_text(encoding="utf-8") for stage, path in paths.items()}
        return Check(row, subject, context=CONTEXTS[target], stages=texts)

    checks = []
    for entry in entries:
        subject, module = f"{source.name} {entry['entry']}", built / f"{entry['entry']}.spv"
        checks.append(Check("spirv", subject, spirv_fault(module) if module.exists() else missing))
        if entry["in_scope"] == "1":
            checks += [for_browser(target, subject, target, [entry]) for target in CONTEXTS]
    if sorted((entry["stage"], entry["in_scope"]) for entry in entries) == [("fragment", "1"), ("vertex", "1")]:
        checks += [for_browser(f"{target}-link", source.name, target, entries) for target in CONTEXTS]
    return checks


def judge_in_browser(checks: list[Check]) -> None:
    jobs = json.dumps([{"context": check.context, **check.stages} for check in checks]).replace("<", "\\u003c")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "judge.html")
        page.write_text((HERE / "judge.html").read_text(encoding="utf-8").replace("JOBS", jobs), encoding="utf-8")
        # Chromium's sandbox refuses to start as root.
        flags = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        command = [os.environ.get("CHROMIUM", "chromium"), *flags, page.as_uri()]
        document = subprocess.run(command, check=True, capture_output=True, text=True, timeout=900).stdout
    answer = re.search(r"<output>(.+?)</output>", document, re.DOTALL)
    if not answer:
        sys.exit("Chromium gave no answer. Does it have WebGL?")
    for check, fault in zip(checks, json.loads(html.unescape(answer[1])), strict=True):
        check.fault = fault


def report(checks: list[Check]) -> bool:
    """Prints each fault and the score, and tells whether every row is high enough."""
    rows = defaultdict(list)
    for check in checks:
        rows[check.row].append(not check.fault)
        if check.fault:
            print(f"{check.row}: {check.subject}: {' '.join(check.fault.split())[:200]}")
    for row, passes in sorted(rows.items()):
        print(f"{row:14}{sum(passes):4} of {len(passes)}")
    return all(sum(passes) >= LEAST_SHARE * len(passes) for passes in rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercet", type=Path, help="the binary to measure")
    parser.add_argument("folder", type=Path, help="where the shaders and what is made of them are kept")
    arguments = parser.parse_args()
    shaders, out = arguments.folder / "shaders", arguments.folder / "out"
    shaders.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(out, ignore_errors=True)

    entries = defaultdict(list)
    for entry in table("entries.tsv"):
        entries[entry["file"]].append(entry)
    sources = [fetch(row, shaders) for row in table("files.tsv")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        by_file = pool.map(lambda source: checks_of(arguments.tercet, source, entries[source.name], out), sources)
        checks = [check for some in by_file for check in some]
    judge_in_browser([check for check in checks if check.stages])
    if not report(checks):
        sys.exit(f"A row is below {LEAST_SHARE:.0%}.")


if __name__ == "__main__":
    main()
