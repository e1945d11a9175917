"""A finding must pass both of its tests, so the larger p enters every correction."""

import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from featurex.analyses.circumstances import Check, with_checks
from featurex.report.verdicts import Test, Verdicts, with_verdicts


def test_a_check_can_weaken_a_finding_but_cannot_strengthen_it():
    checks = [Check(("pose",), 0.0001), Check(("pose",), 0.3), Check(), Check()]
    table = with_checks(pd.DataFrame({"p": [0.04, 0.001, 0.002, 0.8]}), checks)
    assert table.q.tolist() == pytest.approx(false_discovery_control([0.04, 0.3, 0.002, 0.8]))
    assert table.evidence.tolist() == [False, False, True, False]


def test_a_confounded_finding_does_not_help_the_finding_of_another_run():
    def section(test):
        verdicts = Verdicts([test], "{}").to_json()
        return {
            "verdicts": verdicts,
            "findings": [],
            "headlines": [],
            "blocks": [],
            "notes": [],
            "methods": "",
        }

    weak = Test("traits", "all", "trust", 0.03, 0.03, True, claim="trust shows")
    confounded = Test("traits", "all", "age", 0.001, 0.6, False, ["pose"], 0.6, 0.001, claim="age shows")
    shown, _ = with_verdicts([section(weak), section(confounded)])
    q = false_discovery_control([0.03, 0.6])[0]
    assert shown["findings"][0].startswith(f"No evidence that trust shows (q = {q:.3f}).")
