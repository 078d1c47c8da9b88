"""Which steps of a pipeline must run for a slot, and which must not. See docs/pipelines.md.

The model knows the graph, what the operator asked for, and how each task ended. It takes the
steps in order, parents first, and holds what ran against what the outcomes before it allow.
"""

from collections import defaultdict

from kairos.model.run import Outcome

RESULTS = {Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST}


class Pipeline:
    """Its first step is the only one without parents."""

    def __init__(self, steps):
        self.steps = {step["name"]: step for step in steps}

    def parents(self, name):
        return self.steps[name].get("parents", [])

    def children(self, name):
        return [other for other in self.steps if name in self.parents(other)]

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
        # Whether each step succeeded. None is a step that was asked for, and is still to be run.
        self.results = {}
        self.shards_left = {}

    @property
    def succeeded(self):
        return {step for step, result in self.results.items() if result}

    def judge_request(self, name, runs, children=True, killed=()):
        """A live slot, or `job run --slot`. `killed` has the steps that were told to stop."""
        again = self.pipeline.downstream(name) if children else [name]
        self._judge(again, runs, name, stopped=killed)

    def judge_mark(self, name, runs):
        self._note(name, True)
        self.shards_left.pop(name, None)
        self._judge(self.pipeline.downstream(name)[1:], runs)

    def needed(self, name, everything):
        """The steps that a backfill has to run."""
        steps = self.pipeline.downstream(name)
        return [step for step in steps if everything or step not in self.succeeded]

    def judge_backfill(self, name, runs, everything, cancelled=False):
        """Says whether it was left out, succeeded or failed."""
        again = self.needed(name, everything)
        for step in again if everything else ():
            self.shards_left.pop(step, None)
        self._judge(again, runs, name, stopped=again if cancelled else (), cancelled=cancelled)
        if not again:
            return "left_out"
        return "succeeded" if self.succeeded.issuperset(again) else "failed"

    def _judge(self, again, runs, asked_for=None, stopped=(), cancelled=False):
        """The steps in `again` start from nothing, and each must run once if its parents pass."""
        by_step = defaultdict(list)
        for run, shard in sorted(runs, key=lambda pair: pair[0].serial):
            assert run.job in again, f"{run.job} ran for {self.label}, and was not asked to"
            by_step[run.job].append((run, shard))
        earlier, back = dict(self.results), set()
        self.results |= dict.fromkeys(again)
        for step in again:
            parents, own = self.pipeline.parents(step), by_step[step]
            # A step that gets its earlier result back starts nothing.
            due = step == asked_for or all(self._passed(it) and it not in back for it in parents)
            followed = own or cancelled or not due
            assert followed, f"{step} did not follow its parents for {self.label}"
            assert due or not own, f"{step} ran without its parents for {self.label}"
            if own:
                self._record(step, own, step in stopped)
            called_off = own or not back.isdisjoint(parents)
            worked = any(run.outcome in RESULTS for run, _ in own)
            new_input = any(it in again and it not in back for it in parents)
            sound = not new_input and all(self.results.get(it, True) is not None for it in parents)
            if called_off and not worked and sound and earlier.get(step) is not None:
                self.results[step] = earlier[step]
                back.add(step)

    def _passed(self, step):
        result = self.results.get(step)
        return bool(result or (result is False and self.pipeline.steps[step].get("softError")))

    def _record(self, step, runs, stopped):
        ends = defaultdict(dict)  # By shard and trigger.
        for run, shard in runs:
            ends[shard][run.origin] = run.outcome
        assert all(len(each) == 1 for each in ends.values()), f"{step} ran twice for {self.label}"
        shards = self.shards_left.get(step) or self.pipeline.shards(step)
        if stopped and len(self.pipeline.shards(step)) > 1 and runs[0][0].shard is None:
            return  # It was withdrawn before its shards were made.
        assert shards == set(ends), f"{step} ran the shards {set(ends)}, and not {shards}"
        last = {shard: outcome for shard, each in ends.items() for outcome in each.values()}
        assert stopped or RESULTS.issuperset(last.values()), f"{step} was dropped: {last}"
        self.shards_left[step] = {n for n, each in last.items() if each is not Outcome.SUCCEEDED}
        if not self.shards_left[step]:
            self._note(step, True)
        elif {Outcome.FAILED, Outcome.LOST}.intersection(last.values()):
            self._note(step, False)

    def _note(self, step, result):
        self.results[step] = result
        for child in self.pipeline.children(step):
            self.shards_left.pop(child, None)
