"""What a commit holds when two records have had one key."""

from kairos.core.services.desired import Desired
from kairos.core.state.storage import Journal, encode


def test_the_later_record_is_stored_and_the_earlier_is_said_to_be_overtaken():
    journal = Journal()
    journal.writable = True
    first, second, other = Desired("w", 1), Desired("w", 2), Desired("x")
    for record in (first, second, other):
        journal.save(record)
    assert journal.take() == {"desired/w": encode(second), "desired/x": encode(other)}
    assert journal.take_overtaken() == [first]
