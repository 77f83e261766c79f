"""Prints the instructions that the boards' compilers make of Tercet's GLSL, and of the same by hand.

bench/rows.toml has the rows and their targets.
"""

import argparse
import shutil
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from boards import HERE, Program, Verdict, as_linked, finish, judge, with_partner

BENCH = HERE / "bench"
COLUMNS = ("vc4", "gc2000", "lima")


@dataclass
class Row:
    name: str
    wgsl: str
    hand: str = ""
    stage: str = ""
    defines: list[str] = field(default_factory=list)
    ratio: float | None = None
    gated: list[str] = field(default_factory=lambda: ["vc4", "gc2000"])
    most: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.stage = self.stage or Path(self.hand).suffix[1:]

    def programs(self, compiled: Path) -> list[Program]:
        """Tercet's, and then any by hand."""
        (path,) = (compiled / Path(self.wgsl).stem).glob(f"default/*.glsl100.{self.stage}")
        version, body = as_linked(path).split("\n", 1)
        for define in self.defines:
            if define.split()[0] not in body:
                raise SystemExit(f"{self.name}: {path} has no use for `#define {define}`")
        sources = ["\n".join([version, *(f"#define {define}" for define in self.defines), body])]
        if self.hand:
            sources.append((BENCH / self.hand).read_text(encoding="utf-8"))
        return [with_partner(self.name, self.stage, source) for source in sources]

    def cell(self, verdicts: list[Verdict]) -> str:
        return " / ".join(str(verdict.instructions(self.stage) or verdict.outcome) for verdict in verdicts)

    def miss(self, board: str, verdicts: list[Verdict]) -> str:
        """How the row falls short on this board, if it does."""
        if board not in self.gated:
            return ""
        counts = []
        for whose, verdict in zip(("Tercet's", "that by hand"), verdicts):
            count = verdict.instructions(self.stage)
            if count is None:
                return f"{whose} has no count: {verdict.outcome} {verdict.reason}"
            counts.append(count)
        if counts[0] > self.most.get(board, counts[0]):
            return f"{counts[0]} instructions, over {self.most[board]}"
        if self.ratio and counts[0] > self.ratio * counts[1]:
            return f"{counts[0] / counts[1]:.2f} times by hand, over {self.ratio}"
        return ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/test-boards costs", description=__doc__)
    for supplied in ("mesa", "tercet", "out"):
        parser.add_argument(supplied, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows with this in their names")
    options = parser.parse_args()

    table = tomllib.loads((BENCH / "rows.toml").read_text(encoding="utf-8"))
    rows = [Row(name, **fields) for name, fields in table.items() if options.only.lower() in name.lower()]
    if not rows:
        parser.error(f"no row has `{options.only}` in its name")
    shutil.rmtree(options.out, ignore_errors=True)
    subprocess.run([options.tercet, "compile", BENCH, "--target=glsl100", "--out", options.out], check=True)
    by_row = [row.programs(options.out) for row in rows]
    programs = [program for some in by_row for program in some]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda board: iter(judge(options.mesa, board, programs, count=True)[1]), COLUMNS)
        verdicts = dict(zip(COLUMNS, answers))

    misses = []
    print(f"\n| Tercet / by hand | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for row, some in zip(rows, by_row):
        own = {board: [next(verdicts[board]) for _ in some] for board in COLUMNS}
        print(f"| {row.name} | {' | '.join(row.cell(own[board]) for board in COLUMNS)} |")
        misses += [f"{row.name} on {board}: {miss}" for board in COLUMNS if (miss := row.miss(board, own[board]))]
    finish(misses)


if __name__ == "__main__":
    main()
