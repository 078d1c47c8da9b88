"""One reconciler turns what is wanted of a service or system job into starts and stops.

instance   one of a service's copies, or a system job's place on one agent. It outlasts its runs.
target     the job's latest version
stable     the last version that proved itself. Until the target has, new runs get this one.
serving    of a task: running, healthy, and not about to stop
steady     of an instance: its newest task has been serving for `update.minHealthy`
move       the replacing of an instance's run by choice: for a rollout, a revert, a drain or spread
batch      the moves that are under way together. A job has one at a time.
rollout    an update or a restart, which has a deadline, a count and an outcome

desired    what is stored             instances  what there is, and what has changed
scaling    how many instances         moves      one instance's move
batches    which moves, and when      rollouts   their beginning and end
vacancies  whether there is room      reconciler the way in
"""
