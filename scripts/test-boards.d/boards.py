"""Starts programs on Mesa's drivers for the boards, and reads a verdict from what the drivers print.

drm-shim stands in for the kernel, so a driver compiles and "draws" but no GPU runs. A verdict is one of:

    accepted   nothing complained. This says nothing about the picture
    refused    compiling or linking failed, which a program can see
    skipped    it linked and GL has no error, but the driver gave up on the draw
    crashed    the driver ended the process, or took too long
"""

import json
import re
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
OUTCOMES = ("accepted", "refused", "skipped", "crashed")
# The exceptions are about calls that the shims lack, not about shaders.
GAVE_UP = re.compile(
    r"^(?!stats:|told:|DRM_SHIM: unhandled driver|.*Export failed).*(fail|error|unsupported|not support|unimplemented"
    r"|unhandled|unknown|exceed|too many|not okay|dummy shader|skip|[gp]pir:|out of).*",
    re.MULTILINE | re.IGNORECASE,
)
# But those that the backend switches on where there are rows to spare.
VARYING = re.compile(r"(?<!#ifdef TC_FLAT_BYTES\n)^varying (?:\w+p )?(\w+) (\w+);", re.MULTILINE)
# vc4, etnaviv and lima each have their own name for a stage.
COUNTS = {
    "vert": re.compile(r"^stats: (?:VS|VERT|MESA_SHADER_VERTEX) shader: (\d+) inst", re.MULTILINE),
    "frag": re.compile(r"^stats: (?:FS|FRAG|MESA_SHADER_FRAGMENT) shader: (\d+) inst", re.MULTILINE),
}


@dataclass(frozen=True)
class Board:
    driver: str
    shim: str
    variables: dict[str, str]
    # What makes the driver count instructions.
    counting: dict[str, str]


BOARDS = {
    "vc4": Board("vc4", "vc4", {}, {"VC4_DEBUG": "shaderdb"}),
    "gc2000": Board("etnaviv", "etnaviv", {"ETNA_SHIM_GPU": "GC2000"}, {"ETNA_MESA_DEBUG": "shaderdb"}),
    "lima": Board("lima", "lima", {}, {}),
    "a200": Board("msm", "freedreno", {"FD_GPU_ID": "200"}, {}),
}


@dataclass(frozen=True)
class Program:
    name: str
    vertex: str
    fragment: str


@dataclass
class Device:
    name: str
    limits: dict[str, int]
    extensions: list[str]


@dataclass
class Verdict:
    outcome: str
    reason: str
    output: str

    def instructions(self, stage: str) -> int | None:
        """The last count is that of the variant that was drawn with."""
        counts = COUNTS[stage].findall(self.output)
        return int(counts[-1]) if counts and self.outcome == "accepted" else None


def with_partner(name: str, stage: str, source: str) -> Program:
    """Adds a trivial other stage, which feeds or reads every varying of `source`."""
    varyings = VARYING.findall(source)
    head = "#version 100\nprecision highp float;\n" + "".join(f"varying {kind} {it};\n" for kind, it in varyings)
    if stage == "frag":
        writes = "".join(f"{it} = {kind}(p * {at + 2}.0); " for at, (kind, it) in enumerate(varyings))
        return Program(name, f"{head}attribute vec4 p;\nvoid main() {{ {writes}gl_Position = p; }}\n", source)
    padding = {"vec2": ", 0, 0", "vec3": ", 0"}
    terms = "".join(f" + vec4({it}{padding.get(kind, '')})" for kind, it in varyings)
    return Program(name, source, f"{head}void main() {{ gl_FragColor = vec4(0.5){terms}; }}\n")


def as_linked(path: Path) -> str:
    """A stage that `tercet compile` wrote, as the backend links it for triangles."""
    return path.read_text(encoding="utf-8").replace("gl_PointSize = 1.0;", "")


def run_on(
    mesa: Path, board: str, command: list[str], variables: dict[str, str], stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """Runs a program for aarch64, which finds that board's driver as its only GPU."""
    system, known = mesa.resolve() / "arm64", BOARDS[board]
    libraries = system / "usr/lib/aarch64-linux-gnu"
    preload = [system / "gaps.so"] if known.driver == "etnaviv" else []
    preload.append(libraries / f"lib{known.shim}_noop_drm_shim.so")
    loader = [libraries / "ld-linux-aarch64.so.1", "--library-path", libraries]
    emulator = [mesa.resolve() / "qemu-aarch64", "-cpu", "cortex-a53"]
    launcher = [*emulator, *loader, "--preload", ":".join(map(str, preload))]
    environment = {
        "PYTHONHOME": str(system / "usr"),
        "__EGL_VENDOR_LIBRARY_DIRS": str(system / "usr/share/glvnd/egl_vendor.d"),
        "MESA_LOADER_DRIVER_OVERRIDE": known.driver,
        "MESA_SHADER_CACHE_DISABLE": "true",
        "GALLIUM_THREAD": "0",
        **known.variables,
        **variables,
    }
    arguments = [*map(str, launcher), *command]
    return subprocess.run(
        arguments,
        env=environment,
        input=stdin,
        text=True,
        errors="replace",
        capture_output=True,
        check=False,
        timeout=900,
    )


def complaints(output: str) -> str:
    """The first lines in which a driver gives up."""
    lines = dict.fromkeys(found[0].strip()[:160] for found in GAVE_UP.finditer(output))
    return " | ".join(list(lines)[:2])


def verdict(status: int, output: str) -> Verdict:
    told = re.search(r"^told: (.*)", output, re.MULTILINE)
    if not told:
        ending = signal.Signals(-status).name if status < 0 else f"status {status}"
        return Verdict("crashed", f"{ending} {complaints(output)}", output)
    if told[1]:
        return Verdict("refused", told[1][:200], output)
    return Verdict("skipped" if complaints(output) else "accepted", complaints(output), output)


def judge(mesa: Path, board: str, programs: list[Program], count: bool = False) -> tuple[Device, list[Verdict]]:
    command = [str(mesa.resolve() / "arm64/usr/bin/python3"), "-S", str(HERE / "on_driver.py")]
    variables = BOARDS[board].counting if count else {}
    done = run_on(mesa, board, command, variables, json.dumps([asdict(program) for program in programs]))
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    if len(answers) != len(programs) + 1:
        sys.exit(f"{board} stopped with status {done.returncode}: {done.stderr[-2000:]}")
    return Device(**answers[0]), [verdict(**answer) for answer in answers[1:]]


def totals(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.outcome for verdict in verdicts)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)


def finish(misses: list[str]) -> None:
    if misses:
        sys.exit("\nMissed:\n" + "\n".join(f"  {miss}" for miss in misses))
