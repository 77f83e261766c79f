"""Prints the share of the corpus's programs that each driver accepts, among those within the device's own limits.

A program is within them if, by its `reflection.json`, neither stage has more uniform rows, varying rows, texture units,
attributes or colour targets than the driver reports, or requires an extension that the driver does not list.
Instructions, registers and loops are no such limit, since GL reports none.
"""

import argparse
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from boards import VARYING, Device, Program, as_linked, finish, judge, totals, with_partner
from measure import SUFFIXES, compile_file, fetch, table

LEAST_SHARES = {"vc4": 0.95, "gc2000": 0.90, "lima": 0.0}


@dataclass
class Stage:
    name: str
    kind: str
    source: str
    # By the names of `Device.limits`.
    needs: dict[str, int]
    extensions: list[str]

    def varyings(self) -> set[tuple[str, str]]:
        return set(VARYING.findall(self.source))

    def excess(self, device: Device) -> list[str]:
        over = [name for name, count in self.needs.items() if count > device.limits[name]]
        return over + [name for name in self.extensions if name not in device.extensions]


def stages_in(folder: Path) -> list[Stage]:
    """Those of one compiled file that GLSL ES 100 can express."""
    stages = []
    for entry in json.loads((folder / "reflection.json").read_text(encoding="utf-8"))["variants"][0]["entry_points"]:
        kind, code = entry["stage"], entry["code"]["glsl100"]
        if not isinstance(code, dict) or "built" not in code:
            continue
        glsl = code["built"]
        needs = {
            f"{kind} rows": glsl["uniform_rows"],
            f"{kind} units": sum(lookup["kind"] != "size" for lookup in glsl["lookups"]),
            "varyings": glsl["varying_rows"],
            "attributes": len(glsl["attributes"]),
            "targets": len(entry["outputs"]) if kind == "fragment" else 0,
        }
        source = as_linked(folder / "default" / f"{entry['name']}.glsl100.{SUFFIXES[kind]}")
        stages.append(Stage(f"{folder.name} {entry['name']}", kind, source, needs, glsl["extensions"]))
    return stages


def pair(stages: list[Stage]) -> list[tuple[Program, list[Stage]]]:
    """Puts each stage of one file in a program: with another that fits it, or else with a trivial one."""
    vertices = [stage for stage in stages if stage.kind == "vertex"]
    unused, programs = list(vertices), []
    for fragment in (stage for stage in stages if stage.kind == "fragment"):
        vertex = next((vertex for vertex in unused + vertices if fragment.varyings() <= vertex.varyings()), None)
        if vertex is None:
            programs.append((with_partner(fragment.name, "frag", fragment.source), [fragment]))
            continue
        unused = [other for other in unused if other is not vertex]
        programs.append((Program(fragment.name, vertex.source, fragment.source), [vertex, fragment]))
    return programs + [(with_partner(vertex.name, "vert", vertex.source), [vertex]) for vertex in unused]


def compile_corpus(tercet: Path, shaders: Path, out: Path) -> list[tuple[Program, list[Stage]]]:
    """Equal programs count once."""
    shaders.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(out, ignore_errors=True)
    sources = [fetch(row, shaders) for row in table("files.tsv")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source: compile_file(tercet, source, out), sources))
    paired = [found for path in sorted(out.glob("*/reflection.json")) for found in pair(stages_in(path.parent))]
    return list({(program.vertex, program.fragment): (program, stages) for program, stages in paired}.values())


def measure_board(mesa: Path, board: str, corpus: list[tuple[Program, list[Stage]]]) -> tuple[str, float]:
    """The lines to print, and the share."""
    device, _ = judge(mesa, board, [])
    within = [program for program, stages in corpus if not any(stage.excess(device) for stage in stages)]
    _, verdicts = judge(mesa, board, within)
    share = sum(verdict.outcome == "accepted" for verdict in verdicts) / len(within)
    lines = [f"{device.name}: {len(within)} of {len(corpus)} programs are within its limits"]
    for program, verdict in zip(within, verdicts):
        if verdict.outcome != "accepted":
            lines.append(f"  {verdict.outcome:9}{program.name}: {verdict.reason}")
    return "\n".join([*lines, f"{board}: {share:.1%}: {totals(verdicts)}"]), share


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/test-boards corpus", description=__doc__)
    for supplied in ("mesa", "tercet", "out", "shaders"):
        parser.add_argument(supplied, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--board", action="append", choices=LEAST_SHARES, help="only this board; may be repeated")
    options = parser.parse_args()

    corpus = compile_corpus(options.tercet.resolve(), options.shaders, options.out)
    boards, misses = options.board or list(LEAST_SHARES), []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda board: measure_board(options.mesa, board, corpus), boards)
        for board, (report, share) in zip(boards, results):
            print(f"\n{report}", flush=True)
            if share < LEAST_SHARES[board]:
                misses.append(f"{board} accepts {share:.1%}, under {LEAST_SHARES[board]:.0%}")
    finish(misses)


if __name__ == "__main__":
    main()
