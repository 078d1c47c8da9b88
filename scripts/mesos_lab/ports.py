"""Ports that stay free between being chosen and being used, and across a restart."""

import random
import socket
from collections import deque

# Below the range the kernel gives to outgoing connections and the range agents offer to tasks.
# Every other thousand is left out, because Kairos serves gRPC 1000 above its HTTP port.
GRPC_OFFSET = 1000
BLOCKS = range(10_000, 30_000, 2 * GRPC_OFFSET)
MAX_CLAIMS = 256

# A UDP socket on the same number claims a TCP port against other callers in any process. It
# is not in a server's way, and the kernel releases it however its owner ends.
_claims: deque[socket.socket] = deque()
_random = random.SystemRandom()  # Tests seed the shared generator alike in every process.


def free_port() -> int:
    """Returns a TCP port that no other caller gets until this process has taken 256 more."""
    for _ in range(1000):
        port = _random.choice(BLOCKS) + _random.randrange(GRPC_OFFSET)
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            for number in (port, port + GRPC_OFFSET):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", number))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        if len(_claims) > MAX_CLAIMS:
            _claims.popleft().close()
        return port
    raise RuntimeError("found no free port on 127.0.0.1")
