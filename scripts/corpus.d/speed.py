"""Times `tercet compile` on the corpus against the usual route to the same targets: naga, then SPIRV-Cross.

naga runs once for each file. SPIRV-Cross takes one entry point and one dialect at a time, and is given only the entry
points that GLSL can express. Its time counts whether or not it succeeds. Times are CPU time on all cores, so neither
Tercet's threads nor other programs change them.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from measure import fetch, table, unset_overrides

DIALECTS = [["--es", "--version", "100"], ["--es", "--version", "300"], ["--no-es", "--version", "330"]]
ROUNDS = 3

Command = list[str | Path]


def with_tercet(tercet: Path, sources: list[Path], out: Path) -> Command:
    names = sorted({name for source in sources for name in unset_overrides(source)})
    return [tercet, "compile", *sources, "--out", out, *(f"--set={name}=1" for name in names)]


def with_naga_and_spirv_cross(source: Path, entries: list[str], out: Path) -> list[Command]:
    module = out / f"{source.stem}.spv"
    overrides = [word for name in unset_overrides(source) for word in ("--override", f"{name}=1")]
    commands: list[Command] = [["naga", *overrides, source, module]]
    for entry in entries:
        for dialect in DIALECTS:
            output = out / f"{source.stem}.{entry}.{dialect[-1]}.glsl"
            commands.append(["spirv-cross", module, "--entry", entry, *dialect, "--output", output])
    return commands


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(commands: list[Command]) -> tuple[float, int]:
    """The CPU time in seconds, and how many commands failed."""
    start = cpu_seconds_of_children()
    failed = sum(subprocess.run(command, check=False, capture_output=True).returncode != 0 for command in commands)
    return cpu_seconds_of_children() - start, failed


def routes(tercet: Path, sources: list[Path], out: Path) -> dict[str, list[Command]]:
    in_scope = [entry for entry in table("entries.tsv") if entry["in_scope"] == "1"]
    usual = []
    for source in sources:
        entries = [entry["entry"] for entry in in_scope if entry["file"] == source.name]
        usual += with_naga_and_spirv_cross(source, entries, out)
    return {
        "naga and SPIRV-Cross": usual,
        "Tercet": [with_tercet(tercet, sources, out / "together")],
        "Tercet, file by file": [with_tercet(tercet, [source], out / "apart") for source in sources],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercet", type=Path, help="a release build of the binary")
    parser.add_argument("folder", type=Path, help="where the shaders are kept")
    arguments = parser.parse_args()
    shaders = arguments.folder / "shaders"
    shaders.mkdir(parents=True, exist_ok=True)
    sources = [fetch(row, shaders) for row in table("files.tsv")]

    best: dict[str, tuple[float, int, int]] = {}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as out:
            for name, commands in routes(arguments.tercet, sources, Path(out)).items():
                result = (*timed(commands), len(commands))
                best[name] = min(result, best.get(name, result))

    print(f"{len(sources)} files, as commands, the best of {ROUNDS} rounds")
    usual = best["naga and SPIRV-Cross"][0]
    for name, (seconds, failed, count) in best.items():
        print(f"{name:22}{1e3 * seconds:7.0f} ms of CPU,{usual / seconds:5.1f} times as fast; {failed} of {count} failed")


if __name__ == "__main__":
    main()
