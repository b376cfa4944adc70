"""Walk many small studies through the commands at random, and print each that goes wrong.

`python benchmarks/honest_walk.py [COUNT] [FIRST]` walks 500 studies from seed 0 by default. A seed
fixes the kind of rubric and every step. tests/support/walk.py has the steps, and what is checked.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.walk import walk


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=500)
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("--length", type=int, default=8, help="checked steps in each study")
    given = parser.parse_args()
    failed = []
    for seed in range(given.first, given.first + given.count):
        steps: list[str] = []
        with TemporaryDirectory() as folder:
            try:
                walk(seed, folder, steps, given.length)
            except Exception:  # noqa: BLE001 (any of them is a finding)
                failed.append(seed)
                print(f"Seed {seed}:", *steps, sep="\n  ")
                print(traceback.format_exc(limit=-4), flush=True)
    each = time.process_time() / given.count
    print(
        f"{len(failed)} of {given.count} studies failed, at {each:.1f} CPU seconds each: {failed}"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
