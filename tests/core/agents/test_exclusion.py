from msgspec.structs import replace

from tests.support.bench import Bench, agent


def test_a_round_stops_waiting_for_an_agent_that_turns_out_to_be_outside_the_whitelist():
    bench = Bench(["a", "b"])
    there = {"name": "there", "constraints": [["hostname", "EQUALS", "b"]]}
    bench.submit({"name": "round", "type": "sysbatch"}, there)
    bench.update(*bench.start("a"), "FINISHED")
    assert bench.status("round").success_count == 0
    bench.add(replace(agent("b"), excluded="outside the master's whitelist"))
    bench.wait(15 * 60_000)
    assert (bench.live("round"), bench.status("round").success_count) == ([], 1)
    assert "outside the master's whitelist" in bench.explain("there").reasons[0].message
