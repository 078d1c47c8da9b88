from tests.support.guides import follow
from tests.support.kairos import Kairos


def test_a_nightly_pipeline(tmp_path):
    home = tmp_path / "home"
    with Kairos(tmp_path / "state") as kairos:
        follow("nightly-pipeline.md", home, kairos.wait_ready().url)
    loaded = (home / "data" / "warehouse").read_text().splitlines()
    days = sorted(line[-2:] for line in loaded if "2025-03" in line)
    assert days == ["03", "04", "05"]
