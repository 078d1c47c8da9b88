"""Which steps of a pipeline must run for a slot, and which must not. See docs/pipelines.md.

The model knows the graph, what the operator asked for, and how each task ended. It takes the
steps in order, parents first, and holds what ran against what the outcomes before it allow.
"""

from collections import defaultdict

from kairos.model.run import Outcome


class Pipeline:
    """Its first step is the only one without parents."""

    def __init__(self, steps):
        self.steps = {step["name"]: step for step in steps}

    def parents(self, name):
        return self.steps[name].get("parents", [])

    def shards(self, name):
        return set(range(self.steps[name].get("instances", 1)))

    def downstream(self, name):
        """The step and its descendants, parents first."""
        found = [name]
        for other in self.steps:
            if any(parent in found for parent in self.parents(other)):
                found.append(other)
        return found


class Slot:
    """What has happened for one slot."""

    def __init__(self, pipeline, label):
        self.pipeline, self.label = pipeline, label
        self.succeeded = set()
        self.passed = set()  # They succeeded, or failed with `softError`.
        self.failed_shards = {}

    def judge_request(self, name, runs, children=True):
        """A live slot, or `job run --slot`."""
        again = self.pipeline.downstream(name) if children else [name]
        shards = {step: self.pipeline.shards(step) for step in again}
        shards[name] = self.failed_shards.get(name) or shards[name]
        self._judge(again, runs, {name}, shards)

    def judge_mark(self, name, runs):
        self.succeeded.add(name)
        self.passed.add(name)
        self.failed_shards.pop(name, None)
        again = self.pipeline.downstream(name)[1:]
        self._judge(again, runs, set(), {step: self.pipeline.shards(step) for step in again})

    def judge_backfill(self, name, runs, everything):
        """Says whether it was left out, succeeded or failed."""
        steps = self.pipeline.downstream(name)
        again = [step for step in steps if everything or step not in self.succeeded]
        self._judge(again, runs, {name}, {})
        if not again:
            return "left_out"
        return "succeeded" if self.succeeded.issuperset(again) else "failed"

    def _judge(self, again, runs, asked_for, shards):
        """The steps in `again` start from nothing, and each must run once if its parents pass."""
        ends = defaultdict(lambda: defaultdict(dict))  # By step, shard and trigger.
        for run, shard in sorted(runs, key=lambda pair: pair[0].serial):
            ends[run.job][shard][run.origin] = run.outcome
        for step in ends:
            assert step in again, f"{step} ran for {self.label}, and was not asked to"
        for step in again:
            self.succeeded.discard(step)
            self.passed.discard(step)
            self.failed_shards.pop(step, None)
        for step in again:
            due = step in asked_for or self.passed.issuperset(self.pipeline.parents(step))
            assert step in ends or not due, f"{step} did not follow its parents for {self.label}"
            assert due or step not in ends, f"{step} ran without its parents for {self.label}"
            if due:
                self._record(step, ends[step], shards.get(step))

    def _record(self, step, ends, shards):
        assert all(len(each) == 1 for each in ends.values()), f"{step} ran twice for {self.label}"
        assert shards in (None, set(ends)), f"{step} ran the shards {set(ends)}, and not {shards}"
        last = {shard: outcome for shard, each in ends.items() for outcome in each.values()}
        tried = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST)
        assert all(each in tried for each in last.values()), f"{step} was dropped: {last}"
        self.failed_shards[step] = {n for n, each in last.items() if each is not Outcome.SUCCEEDED}
        if not self.failed_shards[step]:
            self.succeeded.add(step)
        if step in self.succeeded or self.pipeline.steps[step].get("softError"):
            self.passed.add(step)
