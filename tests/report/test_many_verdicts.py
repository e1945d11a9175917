"""The sentences for more findings than a report spells out, and for pairs of groups."""

from featurex.report.verdicts import Test, Verdicts, _sentences


def found(label, **more):
    return Test("pairs", "all", label, 0.001, 0.002, True, **more)


def confounded(label, **more):
    return Test("pairs", "all", label, 0.001, 0.4, False, ["pose"], 0.3, 0.002, **more)


def test_findings_past_the_first_are_counted():
    tests = [found(f"trait {number}", claim="it shows") for number in range(26)]
    for sentences in _sentences(Verdicts([*tests, confounded("age", claim="it shows")], "{}")):
        assert sentences[-1].startswith(
            "There is evidence in 2 more tests. 1 more did not survive the checks."
        )


def test_pairs_of_groups_say_what_their_circumstances_did():
    survivor, lost = found("a and b", circumstances=["smile"], p_checked=0.001), confounded("a and c")
    (sentence,), _ = _sentences(Verdicts([survivor, lost], "{}", tallies={"pairs": "differ"}))
    assert "from the pose of the head: the difference between a and c" in sentence
    assert "1 of 2 pairs of groups differ: a and b" in sentence and "removal of the smile" in sentence
    (sentence,), _ = _sentences(Verdicts([lost, confounded("b and c")], "{}", tallies={"pairs": "differ"}))
    assert sentence.endswith("No evidence that any of the 2 pairs of groups differ.")


def test_tests_that_found_nothing_share_one_sentence():
    def summary(count):
        tests = [Test("traits", "all", f"t{n}", 0.5, 0.5, False, claim="it shows") for n in range(count)]
        return _sentences(Verdicts(tests, "that shape predicts {}"))[1]

    assert summary(3) == ["No evidence that shape predicts t0, t1 or t2 (3 tests)."]
    assert summary(26)[0].endswith("t22, t23 or 2 more (26 tests).")
