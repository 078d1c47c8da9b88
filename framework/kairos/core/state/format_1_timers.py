"""Format 1 stored when a run's timer ends, and left what it was for to be inferred."""

from typing import Any

from msgspec import msgpack

_BY_PHASE = {
    "delayed": "delay",
    "unfit": "unfit-grace",
    "queued": "pin-check",
    "launching": "launch",
    "running": "stable",
    "unreachable": "unreachable-grace",
}


def name_timers(stored: dict[str, bytes]) -> None:
    for key, value in stored.items():
        if key.startswith("run/") and b"deadline" in value:
            run: dict[str, Any] = msgpack.decode(value)
            phase = run.get("phase", "delayed")
            if run.get("deadline"):
                dying = run.get("stop") and phase != "unreachable"
                run["timer"] = "kill" if dying else _BY_PHASE[phase]
                stored[key] = msgpack.encode(run)
