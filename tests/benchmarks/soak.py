"""Does the pipeline survive being killed? Run: python -m tests.benchmarks.soak"""

import argparse
import tempfile
from pathlib import Path

from tests.support.network import enter_loopback_only_network
from tests.support.soak import Soak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), options.seed)
        endings = soak.run(options.kills)
        commits = len(soak.ledger.read_text().splitlines())
    print(f"{options.kills} kills, {len(soak.tasks)} tasks and {commits} commits; every check holds.")
    print("Steps under way at a kill:", dict(soak.killed_at))
    for ending, count in endings.most_common():
        print(f"{count:4} {ending}")


if __name__ == "__main__":
    main()
