from rampgap.survey import Survey, record_work
from rampgap.survey.store.findings import summarise
from support.findings import ask, findings, make_survey


def test_a_scans_summary_the_panel_and_the_queue_count_alike(tmp_path):
    gaps = findings("M", [(0, 0), (50, 0), (100, 0), (150, 0)])
    path = make_survey(tmp_path / "s.gpkg", missing_ramps=gaps)
    record_work(path, ["M0"], "built")
    ask(path, "verdict", item="M1", verdict="rejected")
    totals, queue = ask(path, "summary"), ask(path, "queue")
    assert [item["item"] for item in queue["items"]] == ["M2", "M3"]
    assert (totals["missing"], totals["counts"]["unreviewed"]) == (2, 2)
    with Survey.open(path) as survey:
        assert summarise(survey).missing_ramps == 2
