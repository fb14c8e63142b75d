from tests import cases
from tests.brief_search import brief_search
from tests.command_line import review
from tests.evidence_files import export, verify


@brief_search()
def test_a_certificate_warns_of_a_halt_that_came_after_it(tmp_path):
    table, model = cases.payments(1500, fixed_signal=0), cases.weak_model()
    narrow = cases.write_case(tmp_path / "narrow", table, model, moves={"history": {"add": [0, 1]}})
    workspace = tmp_path / "workspace"
    certified = review(narrow, workspace, rounds=1).json["run"]

    def warns():
        result = verify(export(workspace, tmp_path / "first.crucible", run=certified)).json
        assert result["run"]["outcome"] == "certified"
        return any("that halt was still open" in each for each in result["warnings"])

    assert not warns()
    assert (
        review(cases.write_case(tmp_path / "wide", table, model), workspace, rounds=1).status == 3
    )
    assert warns()
