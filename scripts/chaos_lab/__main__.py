"""Runs real jobs on a Mesos and a ZooKeeper of its own while it kills and freezes every part.

It exits with 1 if a job or run was lost, a slot is unaccounted for, or an attempt ran twice.
"""

import argparse
import io
import signal
import sys
from pathlib import Path

import mesos_lab
import zookeeper_lab

from .failover import time_failovers
from .soak import soak


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    add = parser.add_argument
    add("--faults", type=int, default=100, metavar="N", help="at least this many (100)")
    add("--runs", type=int, default=5000, metavar="N", help="at least this many executions (5000)")
    add("--seed", type=int, default=0, metavar="S", help="picks the faults, not what they hit (0)")
    add("--keep", type=Path, metavar="DIR", help="copy the logs and the evidence here")
    add("--failover-times", action="store_true", help="time failovers instead; 1 if one is slow")
    options = parser.parse_args()
    if reason := mesos_lab.unavailable() or zookeeper_lab.missing():
        sys.exit(reason)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it too cleans up.
    try:
        if options.failover_times:
            passed = time_failovers()
        else:
            passed = soak(options.faults, options.runs, options.seed, options.keep)
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(not passed)


main()
