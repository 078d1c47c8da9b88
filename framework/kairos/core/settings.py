"""The operator's settings, as far as decisions depend on them. Durations are milliseconds."""

from dataclasses import dataclass

from kairos.model.resources import NodeSize


@dataclass(frozen=True, slots=True)
class Settings:
    revive_for_new_jobs: bool = True
    decline_duration: int = 3_600_000
    min_revive_interval: int = 5_000
    spare_offers: int = 3  # Agents.
    hold_after: int = 60_000

    task_epsilon: int = 60_000
    failure_retry: int = 60_000
    disable_after_failures: int = 0

    reconciliation_interval: int = 600_000
    unreachable_grace: int = 300_000  # For jobs that set none.
    launch_timeout: int = 900_000  # From ACCEPT to running; it includes pulling an image.
    kill_timeout: int = 300_000  # After the job's own kill grace, until the run is closed.
    maintenance_lead: int = 300_000  # How long before a window its agent is left alone.

    unsatisfiable_grace: int = 600_000
    node_sizes: tuple[NodeSize, ...] = ()
    max_nodes: int | None = None
    max_price: float | None = None

    rest_after_failures: int = 5  # Different jobs, with no success between. 0 is never.
    rest_duration: int = 300_000
    rest_max_share: float = 0.25

    notifies: bool = False  # Some channel is set up, so notices are stored until it has sent them.

    history_per_job: int = 100
    history_total: int = 200_000

    default_account: str = ""  # Runs the jobs that set no runAsUser.
    default_account_is_shared: bool = False  # Any user's jobs may use it: it has no power over us.

    @property
    def limits_nodes(self) -> bool:
        return self.max_nodes is not None or self.max_price is not None
