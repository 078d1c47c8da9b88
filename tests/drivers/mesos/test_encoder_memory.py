import subprocess
import sys

# Protobuf allocates outside Python's heap, so only a process's own size shows what it keeps.
PROGRAM = """
import resource
from kairos.core.ports.calls import Acknowledge
from kairos.drivers.mesos.outgoing import Encoder

resource.setrlimit(resource.RLIMIT_DATA, (150 << 20, 150 << 20))
encoder = Encoder("framework", "user", print)
for _ in range(3000):
    encoder.encode([Acknowledge("t" * 1000, "agent", bytes(16))] * 100)
"""


def test_acknowledgements_leave_nothing_behind():
    """They add up to twice the memory that the process may use."""
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
