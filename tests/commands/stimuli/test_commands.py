import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.schemes import FRL

IDS = ["f01", "f02", "m01", "m02"]


@pytest.fixture(scope="module")
def study(sample, tmp_path_factory):
    """Lossless photos, each turned and lit in its own way, with a green dot on each pupil."""
    folder = tmp_path_factory.mktemp("stimuli")
    for name in ("plain", "photos", "points"):
        (folder / name).mkdir()
    for number, id in enumerate(IDS):
        photo = Image.open(sample / f"{id}.jpg").rotate(
            4 * number - 5, Image.Resampling.BICUBIC, fillcolor="grey"
        )
        photo.point(lambda level, gain=1 - 0.15 * number: level * gain).save(folder / f"plain/{id}.png")
    plain = Study(folder / "plain study", jobs=1, progress=False)
    plain.extract(folder / "plain")
    plain.export(folder / "points", "tem")
    for id, points in zip(IDS, plain.landmarks().points, strict=True):
        pixels = np.array(Image.open(folder / f"plain/{id}.png"))
        for pupil in np.rint(points[:2] * 16).astype(int).tolist():
            cv2.circle(pixels, pupil, 48, (0, 255, 0), -1, cv2.LINE_AA, 4)
        Image.fromarray(pixels).save(folder / f"photos/{id}.png")
    study = Study(folder / "study", jobs=1, progress=False)
    study.extract(folder / "photos", landmarks=folder / "points")
    return study


def pixels(path):
    return np.asarray(Image.open(path), float)


def points(path):
    return np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=189)


def dots(path):
    image = pixels(path)
    green = (image[..., 1] - image[..., 0] - 60).clip(0)
    places = np.indices(green.shape)[::-1]
    sides = places[0] < green.shape[1] / 2, places[0] > green.shape[1] / 2
    return np.array([(places * green * side).sum(axis=(1, 2)) / (green * side).sum() for side in sides])


def test_pupils_go_where_they_are_asked_to(study, command, tmp_path):
    flags = "--size", "300x400", "--eye-distance", 90, "--eye-level", 180
    assert command("stimuli", study.path, "-o", tmp_path, *flags)[0] == 0
    table, wanted = pd.read_csv(tmp_path / "stimuli.csv"), np.array([[104.5, 180], [194.5, 180]])
    assert list(table.file) == [f"{id}.png" for id in IDS] and table.source[0].endswith("f01.png")
    for file in table.file:
        assert dots(tmp_path / file) == pytest.approx(wanted, abs=0.25)
        assert points(tmp_path / file)[:2] == pytest.approx(wanted, abs=0.01)
        assert b"acsp" in Image.open(tmp_path / file).info["icc_profile"]
    assert "300 × 400 px" in (tmp_path / "methods.txt").read_text(encoding="utf-8")
    assert (tmp_path / "contact_sheet.jpg").exists()


def test_an_unaligned_photo_is_its_original_and_a_mirrored_one_its_flip(study, tmp_path):
    original = pixels(study.path.parent / "photos/m01.png")
    study.stimuli(tmp_path, only="m01", align="none")
    np.testing.assert_array_equal(pixels(tmp_path / "m01.png"), original)
    study.stimuli(tmp_path, only="m01", align="none", mirror=True)
    np.testing.assert_array_equal(pixels(tmp_path / "m01.png"), original[:, ::-1])
    assert points(tmp_path / "m01.png")[:2] == pytest.approx(dots(tmp_path / "m01.png"), abs=0.25)


@pytest.mark.parametrize(
    ("match", "grey", "mask"), [("luminance", False, "face"), ("histogram", True, "oval")]
)
def test_faces_match_within_their_masks(study, tmp_path, match, grey, mask):
    table = study.stimuli(tmp_path, match=match, grey=grey, mask=mask, background="transparent")
    images = [Image.open(tmp_path / file) for file in table.file]
    faces = [np.asarray(image.convert("L"))[np.asarray(image)[..., 3] == 255] for image in images]
    assert np.ptp([face.mean() for face in faces]) < 1
    assert np.ptp(np.log([face.std() for face in faces])) < 0.02
    if match == "histogram":
        assert np.ptp([np.percentile(face, [2, 25, 50, 75, 98]) for face in faces], axis=0).max() <= 2
    hidden = np.asarray(images[0])[..., 3] == 0
    assert hidden.mean() > 0.4 and not np.asarray(images[0])[hidden].any()


def test_points_with_no_mirror_pairs_can_be_mirrored_but_not_made_symmetric(sample, tmp_path):
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(sample / "f01.jpg", detector="mediapipe")
    study.stimuli(tmp_path / "plain", mask="face")
    study.stimuli(tmp_path / "mirrored", mask="face", mirror=True)
    plain, mirrored = (pixels(tmp_path / name / "f01.png") for name in ("plain", "mirrored"))
    np.testing.assert_array_equal(mirrored, plain[:, ::-1])
    with pytest.raises(InputError, match="mediapipe points do not tell"):
        study.stimuli(tmp_path / "symmetric", symmetric="shape")


def test_symmetry_in_shape_keeps_the_colours_apart(study, tmp_path):
    differences = {}
    for symmetric in ("shape", "both"):
        width = study.stimuli(tmp_path, only="f01", symmetric=symmetric, mask="face", edge="hard").width[0]
        shape, image = points(tmp_path / "f01.png"), pixels(tmp_path / "f01.png")
        assert shape[FRL.mirror] * [-1, 1] + [width - 1, 0] == pytest.approx(shape, abs=0.01)
        differences[symmetric] = abs(image - image[:, ::-1]).mean()
    assert differences["both"] < 0.2 < differences["shape"]


def test_anonymous_files_name_nobody_and_replace_the_named_ones(study, tmp_path):
    study.stimuli(tmp_path, size="90x120")
    named = pixels(tmp_path / "m02.png")
    (tmp_path / "notes.txt").write_text("mine")
    study.stimuli(tmp_path, size="90x120", anonymous=True, format="jpeg")
    key = pd.read_csv(f"{tmp_path}_key.csv", index_col="id")
    assert abs(pixels(tmp_path / key.file["m02"]) - named).mean() < 2
    assert not list(tmp_path.glob("*.png")) and (tmp_path / "notes.txt").exists()
    assert not any(b"m02," in path.read_bytes() for path in tmp_path.glob("*.csv"))
    assert not list(tmp_path.glob("m0*"))


def test_a_morph_runs_from_one_face_to_the_other(study, command, tmp_path):
    assert command("morph", study.path, "f01", "m02", "--steps", 5, "-o", tmp_path / "morph")[0] == 0
    study.stimuli(tmp_path / "ends", only="f01,m02")
    steps = sorted((tmp_path / "morph").glob("morph_*.png"))
    for step, id in ((steps[0], "f01"), (steps[4], "m02")):
        assert abs(pixels(step) - pixels(tmp_path / f"ends/{id}.png")).max() <= 1
    assert points(steps[1]) == pytest.approx(0.75 * points(steps[0]) + 0.25 * points(steps[4]), abs=0.01)
    assert np.diff([pixels(step).mean() for step in steps]).max() < 0
    assert Image.open(tmp_path / "morph/morph.gif").n_frames == 8


def test_a_morph_may_end_in_an_average(study, tmp_path):
    average = study.average(size="150x200", name="small").folder / "faces/average_all.png"
    study.morph("f01", "all", tmp_path, steps=2, size="150x200", align="none", name="small")
    assert abs(pixels(tmp_path / "morph_02.png") - pixels(average)).max() <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stimuli", "--size", "0x400"], "--size cannot be '0x400'"),
        (["stimuli", "--only", "f01,nobody"], "no photo or subject named 'nobody'"),
        (["stimuli", "--background", "greu"], "--background cannot be 'greu'"),
        (["stimuli", "--background", "transparent", "--format", "jpeg"], "cannot be transparent"),
        (["stimuli", "--size", "100x100", "--eye-level", 100], "The eyes do not fit"),
        (["stimuli", "--eye-distance", 9000], "over 50 megapixels"),
        (["morph", "f01", "nobody"], "no photo or subject named 'nobody'"),
        (["morph", "f01", "m01", "--steps", 1], "--steps cannot be 1"),
    ],
)
def test_refusals_write_nothing(study, command, tmp_path, arguments, message):
    status, printed = command(arguments[0], study.path, *arguments[1:], "-o", tmp_path / "new/folder")
    assert status == 2 and message in printed and not (tmp_path / "new").exists()


def test_originals_are_needed_and_never_written_over(photos, tmp_path):
    for path in photos.glob("?0[2-6].jpg"):
        path.unlink()
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos)
    with pytest.raises(InputError, match="among the inputs"):
        study.stimuli(photos, format="jpeg")
    shutil.move(photos, tmp_path / "away")
    for make in (study.stimuli, lambda folder: study.morph("f01", "m01", folder)):
        with pytest.raises(InputError, match=r"2 originals cannot be found: .*f01\.jpg"):
            make(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_kind_of_set_never_takes_a_folder_over(study, tmp_path):
    made = study.stimuli(tmp_path, size="60x80").file
    for make in (lambda: study.morph(*IDS[:2], tmp_path), lambda: study.stimuli(tmp_path, only=IDS[0])):
        with pytest.raises(InputError, match="holds another set"):
            make()
    assert all((tmp_path / name).exists() for name in made)


@pytest.mark.parametrize("mask", ["oval", "face"])
def test_a_masked_face_fills_its_picture(study, tmp_path, mask):
    study.stimuli(tmp_path, mask=mask, edge="hard", background="transparent", size="150x200")
    for id in IDS:
        left, top, right, bottom = Image.open(tmp_path / f"{id}.png").getchannel("A").getbbox()
        assert 0 < left < right < 150 and 0 < top < 35 and 165 < bottom < 200


@pytest.mark.parametrize("align", ["pupils", "procrustes"])
def test_the_table_gives_a_later_wave_the_same_frame(study, tmp_path, align):
    study.stimuli(tmp_path / "first", size="150x200", align=align)
    frame = pd.read_csv(tmp_path / "first/stimuli.csv").iloc[0][["size", "eye_distance", "eye_level"]]
    study.stimuli(tmp_path / "later", only="m01", align=align, **frame)
    assert points(tmp_path / "later/m01.png") == pytest.approx(points(tmp_path / "first/m01.png"), abs=0.05)


def test_faces_are_chosen_as_the_table_spells_them_or_by_level(sample_study, tmp_path):
    study = sample_study()
    study.update(subjects=pd.DataFrame({"id": IDS, "sex": ["F", "F", "male", "M"]}))
    chosen = study.stimuli(tmp_path, only="Sex=female,M03", size="60x80")
    assert chosen.id.tolist() == ["f01", "f02", "m03"]
    with pytest.raises(InputError, match=r"No usable photo has sex = x. .*: F, male"):
        study.stimuli(tmp_path, only="sex=x")


def test_two_conditions_share_their_frame_and_greys_unless_asked(study, tmp_path):
    def made(only, **options):
        table = study.stimuli(
            tmp_path / only, only=only, match="luminance", grey=True, mask="oval", **options
        )
        return table.loc[0, ["width", "height", "eye_level"]].tolist(), pixels(
            tmp_path / only / table.file[0]
        ).mean()

    (frame, grey), (same_frame, same_grey) = made("f01"), made("m02")
    assert frame == same_frame and grey == pytest.approx(same_grey, abs=1)
    (frame, grey), (other_frame, other_grey) = (made(id, separately=True) for id in ("f01", "m02"))
    assert frame != other_frame and abs(grey - other_grey) > 5


@pytest.mark.parametrize("match", ["spectrum", "frequency"])
def test_spectra_are_matched(study, tmp_path, match):
    def spread(**options):
        files = study.stimuli(tmp_path, size="64x64", grey=True, **options).file
        waves = np.array([abs(np.fft.fft2(pixels(tmp_path / file)[..., 0])).ravel() for file in files])
        if match == "frequency":
            rings = np.rint(np.hypot(*np.meshgrid(*[np.fft.fftfreq(64, 1 / 64)] * 2))).astype(int).ravel()
            waves = np.array([np.bincount(rings, each) for each in waves])
        return (waves.std(axis=0) / waves.mean(axis=0)).mean()

    assert spread(match=match) < 0.3 * spread(match="luminance")


def test_a_person_keeps_their_hair_and_a_morph_is_transparent(study, tmp_path):
    options = {"size": "150x200", "eye_distance": 36, "eye_level": 100}
    study.morph("f01", "m01", tmp_path, steps=3, mask="person", background="transparent", **options)
    alpha = pixels(tmp_path / "morph_01.png")[..., 3]
    assert alpha[52:150, 75].min() == 255 and not alpha[:20].any() and not alpha[60:120, :10].any()
    with Image.open(tmp_path / "morph.gif") as animation:
        for frame in range(animation.n_frames):
            animation.seek(frame)
            shown = np.asarray(animation.convert("RGBA"))[..., 3]
            assert shown[0, 0] == 0 and shown[110, 75] == 255


def test_a_photo_that_does_not_fit_is_named(study, command, tmp_path):
    flags = "--only", "m01", "--size", "100x100", "--eye-distance", 40, "--eye-level", 50
    assert "the frame cuts the face: m01" in command("stimuli", study.path, "-o", tmp_path, *flags)[1]
    table = study.stimuli(tmp_path, only="m01", size="200x200", eye_distance=10)
    assert table.misfit.tolist() == ["the photo does not fill the frame"]


def test_a_photo_that_is_read_reduced_and_cropped_keeps_its_place(study, tmp_path):
    """At a quarter of their size or less, photos are decoded at half of it."""
    table = study.stimuli(tmp_path / "large", size="200x240", eye_distance=100, eye_level=102)
    study.stimuli(tmp_path / "small", size="40x48", eye_distance=20, eye_level=20)
    for file in table.file:
        expected = cv2.resize(pixels(tmp_path / "large" / file), (40, 48), interpolation=cv2.INTER_AREA)
        assert abs(pixels(tmp_path / "small" / file) - expected).mean() < 1.5
