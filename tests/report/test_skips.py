from tests.report.test_metrics import as_prometheus
from tests.support.chronos_api import job, serving
from tests.support.embedded import until


async def test_a_slot_that_finds_a_hung_run_in_its_way_is_counted_in_the_metrics(tmp_path):
    async with serving(tmp_path) as api:
        await api.post(job("hung", "sleep 600", overlap="skip"))
        await api.run("hung")
        await api.post(job("hung", "sleep 600", schedule="R//P1D", overlap="skip"))
        (skipped,) = await until(lambda: api.held("hung").history)
        assert skipped.outcome == "skipped"
        await api.post(job("other"))  # Its reply follows the commit that counted the skip.
        assert (await as_prometheus(api)).get("kairos_slots_skipped_total") == 1
