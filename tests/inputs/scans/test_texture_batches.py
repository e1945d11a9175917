from featurex.analyses.batches import batches_of


def test_scans_with_and_without_a_texture_are_two_batches(study):
    snapshot, subjects = study._workspace.read(), ["inches", "plain"]
    assert batches_of(snapshot, ["scans"], subjects) == []
    snapshot.indexes["scans"].made[1].facts["textured"] = True
    assert [(name, list(labels)) for name, labels in batches_of(snapshot, ["scans"], subjects)] == [
        ("texture", [0, 1])
    ]
