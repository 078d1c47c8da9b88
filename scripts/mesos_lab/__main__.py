"""Runs an Apache Mesos cluster on loopback until interrupted."""

import argparse
import signal
import sys

from .cluster import RESOURCES, Cluster

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def flag(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def stop(*_: object) -> None:
    for number in STOP_SIGNALS:  # A second Ctrl-C must not cut the clean-up short.
        signal.signal(number, signal.SIG_IGN)
    sys.exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="mesos-local", description=__doc__)
    parser.add_argument("--port", type=int, default=5050, help="default: %(default)s")
    parser.add_argument("--agents", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--phantoms", type=int, default=0, help="agents that only pretend")
    parser.add_argument("--resources", default=RESOURCES, help="default: %(default)s")
    parser.add_argument(
        "flags", nargs="*", type=flag, metavar="FLAG=VALUE", help="any master or agent flag"
    )
    options = parser.parse_args()
    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    try:
        with Cluster(options.agents, options.resources, options.port, **dict(options.flags)) as lab:
            if options.phantoms:
                lab.add_phantoms(options.phantoms)
            print(f"Mesos master at {lab.address}, log in {lab.master.log}", flush=True)
            signal.pause()
    except (OSError, RuntimeError) as error:
        sys.exit(f"mesos-local: {error}")


main()
