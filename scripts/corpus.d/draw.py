"""Scores `tercet parity` on the shaders that measure.py fetches.

A file counts if it has a fragment entry point and all that it draws with is in scope. It passes if every case matches.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from measure import fetch, table

LEAST_SHARE = 0.9


def counted_files() -> set[str]:
    entries = [entry for entry in table("entries.tsv") if entry["stage"] != "compute"]
    with_fragment = {entry["file"] for entry in entries if entry["stage"] == "fragment"}
    return with_fragment - {entry["file"] for entry in entries if entry["in_scope"] != "1"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tercet", type=Path, help="the binary to measure")
    parser.add_argument("folder", type=Path, help="where the shaders and the report are kept")
    arguments = parser.parse_args()
    shaders, report = arguments.folder / "shaders", arguments.folder / "parity"
    shaders.mkdir(parents=True, exist_ok=True)
    counted = counted_files()
    sources = [source for row in table("files.tsv") if (source := fetch(row, shaders)).name in counted]

    command = [arguments.tercet, "parity", *sources, "--json", "--report", report]
    cases = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)["cases"]
    verdicts = defaultdict(set)
    for case in cases:
        verdicts[Path(case["file"]).name].add(case["verdict"])
    outcomes = Counter(" and ".join(sorted(verdicts[name] - {"match"})) or "match" for name in verdicts)
    for outcome, count in outcomes.most_common():
        print(f"{outcome:20}{count:4} of {len(counted)} files")
    if outcomes["match"] < LEAST_SHARE * len(counted):
        sys.exit(f"Fewer than {LEAST_SHARE:.0%} match.")


if __name__ == "__main__":
    main()
