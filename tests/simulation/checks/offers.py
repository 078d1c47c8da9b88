"""Kairos is a good neighbour, and still gets the offers that it needs. See docs/offers.md."""

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.run import Phase
from tests.simulation.world import SLACK


class OffersAreAnswered:
    """Each offer is answered once, and at once, but for a few spare ones that wait a while."""

    def __init__(self, world):
        self.world, settings = world, world.settings
        self.longest = min(settings.min_revive_interval, 5_000) if settings.spare_offers else 0
        self.open = {}  # By id, those that Kairos has been told of, with the time.
        self.answered = set()

    def on_told(self, event):
        world = self.world
        if isinstance(event, ev.Offered):
            names = [offer.id for offer in event.offers]
            self.open |= {offer.id: (offer, world.time) for offer in event.offers}
            complaint = f"one of {names} was kept too long"
            world.expect(self.longest, lambda: self.open.keys().isdisjoint(names), complaint)
            world.expect(0, self._only_what_is_spare_is_kept, "too many offers are kept")
        elif isinstance(event, ev.Rescinded):
            self.open.pop(event.offer_id, None)

    def _only_what_is_spare_is_kept(self):
        world, mesos = self.world, self.world.mesos
        kept = {offer.agent_id for offer, at in self.open.values() if at <= world.time - SLACK}
        parts = 20 if mesos.closed else 1 if mesos.frameworks == 1 else 2 * mesos.frameworks
        return len(kept) <= min(world.settings.spare_offers, len(mesos.agents) // parts)

    def on_sent(self, call):
        if isinstance(call, calls.Accept):
            self._answer([offer.id for offer in call.offers])
        elif isinstance(call, calls.Decline):
            self._answer(call.offer_ids)

    def on_hang_up(self):
        self.open.clear()

    def _answer(self, names):
        for name in names:
            assert name not in self.answered, f"{name} was answered twice"
            self.answered.add(name)
            self.open.pop(name, None)


class SparesAfterRegistering:
    """Kairos then keeps offers if it has a run that has not ended or a slot due soon, else none.

    It holds for a lone framework whose agents have room, and whose revive need not wait.
    """

    def __init__(self, world):
        self.world, self.slot = world, None
        self.listed = self.offered_blindly = False

    def expect(self, slot):
        """Judges the next registration. `slot` is the first that any job has."""
        self.slot = slot

    def on_told(self, event):
        if isinstance(event, ev.Subscribed) and self.slot:
            self.listed = self.offered_blindly = False
            self.world.later(3 * SLACK, self._judge, self.slot - self.world.wall)
        elif isinstance(event, ev.Inventory):
            self.listed = True
        elif isinstance(event, ev.Offered):  # Only the list tells Kairos that it is alone.
            self.offered_blindly |= not self.listed

    def _judge(self, until_slot):
        world, self.slot = self.world, None
        kept = [name for agent in world.mesos.agents.values() for name in agent.offers]
        if world.unended or until_slot <= world.settings.min_revive_interval:
            assert kept or self.offered_blindly, "a busy Kairos kept no offer after registering"
        else:
            assert not kept, f"an idle Kairos kept {kept} after registering"


class Revives:
    """They keep their distance at the master, and each queued run and each subscription has one."""

    def __init__(self, world):
        self.world, self.interval = world, world.settings.min_revive_interval
        self.times, self.sent, self.term = [], 0, 0

    def on_call(self, call):
        world = self.world
        if isinstance(call, calls.Revive):
            if self.times and world.time - self.times[-1] < self.interval:
                # A new term has only the stored wall time to tell how long ago the last one was.
                jumped = any(at >= self.times[-1] - self.interval for at in world.jumps)
                assert jumped and self.term != self._term(), "two revives came too close"
            self.times.append(world.time)
            self.term = self._term()

    def on_sent(self, call):
        self.sent += isinstance(call, calls.Revive)

    def on_told(self, event):
        if isinstance(event, ev.Subscribed):
            self._expect(lambda: False, "a subscription brought no revive")

    def on_stored(self, changes):
        queued = [
            run.id
            for before, run in changes
            if run.phase is Phase.QUEUED and not (before and before.phase is Phase.QUEUED)
        ]
        if queued and self.world.settings.revive_for_new_jobs:
            complaint = f"{queued} wait, and no revive is coming"
            self._expect(lambda: not any(map(self._waits, queued)), complaint)

    def _waits(self, run_id):
        run = self.world.unended.get(run_id)
        return run and run.phase is Phase.QUEUED

    def _expect(self, needless, complaint):
        world, sent, stream = self.world, self.sent, self.world.mesos.stream
        # After a step back of the clock, a new term may think that the last revive is yet to come.
        if stream and not world.jumps:
            world.expect(
                self.interval,
                lambda: self.sent > sent or world.mesos.stream is not stream or needless(),
                complaint,
            )

    def _term(self):
        stream = self.world.mesos.stream
        return stream.process, stream.process.kairos.runtime.terms
