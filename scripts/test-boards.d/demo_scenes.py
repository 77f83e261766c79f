"""Runs each scene of tercet-demo on the boards' drivers, and lists what became of each program that it linked.

Every scene must run to its end with no complaint from the driver, and every program must be accepted. The Adreno 200
need only not crash. The programs and each run's output are kept, by board and scene.
"""

import argparse
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from boards import BOARDS, Program, complaints, finish, judge, run_on, totals

FLAGS = {"lima": ["--half-precision"]}
MAY_REFUSE = {"a200"}
# In the programs with which the backend proves another.
PROOF = "TC_IN_EARNEST"
CAPTURE = re.compile(r"\[vertex shader\]\n(.*)\[fragment shader\]\n(.*)", re.DOTALL)


def captured(folder: Path) -> list[Program]:
    """What Mesa has written there as it linked."""
    programs = []
    for path in sorted(folder.glob("*.shader_test"), key=lambda path: path.stat().st_mtime_ns):
        stages = CAPTURE.search(path.read_text(encoding="utf-8"))
        if stages and PROOF not in stages[1]:
            programs.append(Program(f"{folder.name}/{path.name}", stages[1], stages[2]))
    return programs


def run_scene(mesa: Path, demo: Path, board: str, folder: Path) -> tuple[str, str]:
    """Draws the scene that the folder is named for. Gives the outcome and the reason."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = [str(demo), "--scene", folder.name, "--size", "160x90", "--out", str(folder / "picture.png")]
    try:
        done = run_on(mesa, board, command + FLAGS.get(board, []), {"MESA_SHADER_CAPTURE_PATH": str(folder)})
    except subprocess.TimeoutExpired as late:
        return "crashed", f"it had not ended after {late.timeout} s"
    output = done.stdout + done.stderr
    (folder / "output.txt").write_text(output, encoding="utf-8")
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if line and not line.startswith("DRM_SHIM")]
        last_words = " | ".join(lines[-3:])[-500:]
        return "refused" if done.returncode == 1 else "crashed", f"status {done.returncode}: {last_words}"
    # The demo's own log lines start with a bracket.
    said = complaints("\n".join(line for line in output.splitlines() if not line.startswith("[")))
    return "skipped" if said else "accepted", said


def run_board(mesa: Path, demo: Path, board: str, scenes: list[str], out: Path) -> tuple[str, list[str]]:
    """The lines to print, and what was missed."""
    results = [(scene, *run_scene(mesa, demo, board, out / scene)) for scene in scenes]
    linked = {(it.vertex, it.fragment): it for scene in reversed(scenes) for it in captured(out / scene)}
    programs = sorted(linked.values(), key=lambda program: program.name)
    device, verdicts = judge(mesa, board, programs)
    results += [(program.name, verdict.outcome, verdict.reason) for program, verdict in zip(programs, verdicts)]

    allowed = ("accepted", "refused") if board in MAY_REFUSE else ("accepted",)
    misses = [f"{board}: {name} {outcome}" for name, outcome, _ in results if outcome not in allowed]
    if not programs and board not in MAY_REFUSE:
        misses.append(f"{board}: no program was linked")
    lines = [f"  {outcome:9}{name} {reason}".rstrip() for name, outcome, reason in results]
    return "\n".join([f"{device.name}, in {out}", *lines, f"{board}: programs: {totals(verdicts)}"]), misses


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/test-boards demo", description=__doc__)
    for supplied in ("mesa", "demo", "out"):
        parser.add_argument(supplied, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--board", action="append", choices=BOARDS, help="only this board; may be repeated")
    parser.add_argument("--scene", action="append", help="only this scene; may be repeated")
    options = parser.parse_args()
    mesa, demo, out = options.mesa, options.demo.resolve(), options.out.resolve()

    listed = run_on(mesa, "vc4", [str(demo), "--scene", "list"], {})
    if listed.returncode or not listed.stdout:
        raise SystemExit(f"{demo} lists no scenes: {listed.stderr}")
    scenes, misses = options.scene or listed.stdout.split(), []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        boards = options.board or BOARDS
        for report, missed in pool.map(lambda board: run_board(mesa, demo, board, scenes, out / board), boards):
            print(f"\n{report}", flush=True)
            misses += missed
    finish(misses)


if __name__ == "__main__":
    main()
