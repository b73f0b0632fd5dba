"""Times tensift beside its peers and prints a Markdown table.

Each other module here that has a function rows(rng) is a suite. Usage: python bench/run.py [SUITE...] [--seed N]
"""

import argparse
import importlib
from pathlib import Path

import numpy as np

from harness import Row, duration, tensift


def line(row: Row) -> str:
    peer, ratio = "", ""
    if row.peer_seconds is not None:
        peer, ratio = f"{row.peer}, {duration(row.peer_seconds)}", f"{row.peer_seconds / row.seconds:.1f}×"
    memory = f"{row.peak_bytes / 1e6:.0f} MB" if row.peak_bytes else ""
    return f"| {row.job} | {duration(row.seconds)} | {memory} | {peer} | {ratio} | {row.note} |"


def main() -> None:
    here = Path(__file__)
    suites = sorted(p.stem for p in here.parent.glob("*.py") if p != here and "\ndef rows(" in p.read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"any of {', '.join(suites)} (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(tensift("--version"))
    for suite in args.suite or suites:
        print(f"### {suite}\n\n| job | tensift | memory | fastest peer | ratio | notes |\n|---|--:|--:|---|--:|---|")
        for row in importlib.import_module(suite).rows(np.random.default_rng(args.seed)):
            print(line(row), flush=True)
        print()


if __name__ == "__main__":
    main()
