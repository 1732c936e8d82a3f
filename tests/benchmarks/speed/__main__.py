"""Timon Lab beside Jupyter AI and beside its own parts. Run: python -m tests.benchmarks.speed"""

import argparse
import os
import sys

from tests.support.network import enter_loopback_only_network

from . import environments, many_missions, on_screen, questions, starting

MEASURES = {
    "start": starting.server,
    "cli": starting.command_line,
    "claude": starting.first_token,
    "paced": on_screen.paced,
    "flood": on_screen.flood,
    "history": on_screen.long_chat,
    "cell": on_screen.read_cell,
    "sql": questions.measure,
    "load": many_missions.measure,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"some of: {', '.join(MEASURES)}")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--installed", action="store_true", help="use the last run's environments as they are"
    )
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"There is no measure {unknown.pop()}. Choose from: {', '.join(MEASURES)}.")
    if not options.installed:
        environments.install()
    enter_loopback_only_network()
    print(f"{environments.versions()}; {os.cpu_count()} cores; median (range) of {options.runs} runs\n")
    print("| Measure | Timon Lab | Compared with | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")
    met = True
    for name in options.measures or MEASURES:
        for row in MEASURES[name](options.runs):
            print(row, flush=True)
            met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
