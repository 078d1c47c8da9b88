from tests.e2e import deploys


def test_no_request_fails_through_good_and_bad_versions(tmp_path):
    with deploys.site(tmp_path, 4) as site:
        deploys.good_and_bad_versions(site)


def test_no_request_fails_through_a_restart_a_scale_down_a_drain_and_a_crash(tmp_path):
    with deploys.site(tmp_path, 4) as site:
        deploys.restart_scale_drain_and_crash(site)
