"""How large and slow clients may be, over HTTP and gRPC. docs/api.md and security.md list these."""

MIB = 1024 * 1024
MAX_BODY = MIB
MAX_BATCH_BODY = 128 * MIB  # Of SubmitJobs.
MAX_BATCH_JOBS = 100_000  # They take effect in one step, which holds up everything else.
BATCHES_AT_ONCE = 2  # Of those that may exceed `MAX_BODY`. Others wait their turn.
IDLE_SECONDS = 75.0  # Between requests. Proxies commonly keep connections for 60.
HANDSHAKE_SECONDS = 10.0
