"""What a review estimates, and how its answers come back into a study."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.api.review import review, review_summary
from ilpmine.io.study.answers import without_selected
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from ilpmine.report.mining.elan import elan_source, export_elan
from ilpmine.review.answer_file import AnswerFile
from ilpmine.review.estimates import estimate_review
from ilpmine.review.sample import draw_sample
from ilpmine.review.videos import find_videos


def answered(applied, path, rater, answers, is_blind=True):
    file = AnswerFile(path, applied)
    file.begin(rater, None, 0)
    for moment, answer in enumerate(answers, 1):
        file.answer(moment, answer, "slip" * (answer == "error"), "", is_blind)
    return file


def segments_of(study):
    return read_study(study, require_labels=False).segments


@pytest.mark.parametrize(("done", "unsure"), [(1, 0), (0.4, 0), (0.7, 0.3)])
def test_intervals_cover_the_truth_with_clustered_errors_and_unfinished_reviews(done, unsure):
    covered, missed = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        is_error = rng.random(400) < np.repeat(rng.beta(1, 5, 10), 40)
        alarm = rng.random(400) < np.where(is_error, 0.6, 0.1)
        kinds = pd.Series(
            np.where(alarm, "flagged", rng.choice(["matched", "other"], 400, p=[0.05, 0.95]))
        )
        rows = draw_sample(kinds, 0.2, seed).assign(blind="yes")
        said = np.where(is_error[rows.index], "error", "no error")
        said[is_error[rows.index] & (rng.random(len(rows)) < unsure)] = "unsure"
        rows["answer"] = np.where(rows["moment"] <= done * len(rows), said, "")
        found = estimate_review(rows, kinds.value_counts().to_dict())
        truths = is_error[alarm].mean(), is_error[~alarm].sum(), alarm[is_error].mean()
        estimates = found.precision, found.missed, found.sensitivity
        covered.append(
            [e.low - 1e-9 <= t <= e.high + 1e-9 for e, t in zip(estimates, truths, strict=True)]
        )
        missed.append([found.missed.value, truths[1], found.missed.high - found.missed.low])
    assert np.mean(covered, axis=0).min() >= 0.95
    value, truth, width = np.mean(missed, axis=0)
    assert width < 4 * truth
    assert unsure or value == pytest.approx(truth, rel=0.2)


def test_two_reviews_give_kappa_and_leave_the_rest_uncoded(applied, study):
    ann = ["error", "no error", "error", "no error", "unsure", "error"]
    file = answered(applied, study / "reviews/a.csv", "ann", ann)
    answered(applied, study / "reviews/b.csv", "bo", ["error", "no error", "error", "error"])
    segments, order = segments_of(study), file.read().index
    np.testing.assert_array_equal(segments["micro_error"][order[:6]], [1, 0, 1, np.nan, np.nan, 1])
    assert segments["micro_error"].count() == 4
    assert segments["error_type"][order[:2]].tolist() == ["slip", ""]
    assert set(segments["review"][order[:4]]) == {"blind"}
    assert ilpmine.check(study).to_json()["agreement"]["kappa"]["value"] == pytest.approx(0.5)


def test_added_errors_and_open_answers_count_but_cannot_confirm(applied, study):
    file = answered(applied, study / "reviews/a.csv", "ann", ["error", "no error"])
    file.answer(3, "error", "", "", is_blind=False)
    order = file.read().index
    outside = applied.segments.drop(order).iloc[0]
    file.set_added(outside["session"], outside["start"] + 0.1, ("", ""))
    read = read_study(study, require_labels=False)
    assert read.segments["micro_error"].dropna().to_dict() == {
        order[0]: 1,
        order[1]: 0,
        order[2]: 1,
        outside.name: 1,
    }
    assert set(without_selected(read).segments["micro_error"].dropna().index) == set(order[:2])


def test_a_review_has_no_vote_beside_a_full_coding(applied, study):
    file = answered(applied, study / "reviews/a.csv", "ann", ["error"] * 8)
    (study / "reviews/full.csv").write_text("session,rater,time\nP01,ann,\nP02,ann,\n")
    with (study / "study.toml").open("a") as settings:
        settings.write('consensus = "any"\n')
    segments = segments_of(study)
    expected = [row for row in file.read().index[:8] if segments["session"][row] == "P03"]
    assert set(segments.index[segments["micro_error"] == 1]) == set(expected)


def test_a_review_with_no_answer_yet_is_no_rater(applied, study):
    answered(applied, study / "reviews/a.csv", "ann", [])
    (study / "reviews/full.csv").write_text("session,rater,time\nP01,bo,\n")
    read = read_study(study, require_labels=False)
    assert read.ratings is None
    assert "review" not in read.segments


def test_a_review_saved_by_a_spreadsheet_carries_on_with_its_own_columns(applied, tmp_path):
    path = tmp_path / "a.csv"
    file = answered(applied, path, "ann", ["error", "no error"])
    before = review_summary(applied, path).to_json()
    table = (
        pd.read_csv(path)
        .sort_values("session")
        .assign(mine="Käse")
        .replace({"answer": {"error": "Yes"}})
    )
    table.round(2).to_csv(path, sep=";", decimal=",", index=False, encoding="cp1252")
    assert review_summary(applied, path).to_json() == before
    file.answer(3, "unsure", "", "-", True)
    rows = file.read().sort_values("moment")
    assert (rows["answer"].tolist()[:3], rows["note"].iloc[2]) == (
        ["error", "no error", "unsure"],
        "-",
    )
    assert set(rows["mine"]) == {"Käse"}


def test_other_files_raters_and_results_are_refused_and_left_alone(applied, examples, tmp_path):
    path = answered(applied, tmp_path / "a.csv", "ann", ["error"]).path
    (tmp_path / "thesis.csv").write_text("a,b\n1,2\n")
    before = {each: each.read_bytes() for each in tmp_path.glob("*.csv")}
    for result, out, rater, message in (
        (applied, path, "bo", "holds the answers of 'ann'"),
        (applied, tmp_path / "thesis.csv", "ann", "is not a review"),
        (examples.parent / "tests/stored/v1/result/applied", path, "ann", "has no such"),
        (applied, path, " ", "give a name"),
    ):
        with pytest.raises(ilpmine.InputError, match=message):
            review(result, out, rater=rater)
    assert {each: each.read_bytes() for each in before} == before


def test_videos_are_found_by_folder_or_pattern(applied, tmp_path):
    for name in ("p01.MP4", "P01.avi", "P02.mov", "P03.txt", "cam1_P03.mp4", "cam2_P03.mp4"):
        (tmp_path / name).touch()
    with pytest.warns(UserWarning, match="no video of 'P03'"):
        found = find_videos(tmp_path, applied.segments)
    assert {name: path.name for name, path in found.items()} == {"P01": "p01.MP4", "P02": "P02.mov"}
    for pattern, message in (
        ("*_{session}.mp4", "could each be"),
        ("{session}.txt", "no video is"),
    ):
        with pytest.raises(ilpmine.InputError, match=message):
            find_videos(tmp_path / pattern, applied.segments)


def test_elan_files_link_the_video_and_their_answers_are_read_back(applied, videos, study):
    file = answered(applied, study / "a.csv", "ann", ["error", "no error"])
    rows = file.read()
    file.set_offset(rows["session"].iloc[0], 31.5)
    home = study / "reviews"
    shown, links = elan_source(applied.presentation(), home, videos, file.path)
    export_elan(shown, home, links)
    path = home / f"{rows['session'].iloc[0]}.eaf"
    tree = ElementTree.parse(path)
    media = tree.find("HEADER/MEDIA_DESCRIPTOR").attrib
    assert (home / media["RELATIVE_MEDIA_URL"]).resolve() == videos / f"{path.stem}.mp4"
    times = {slot.get("TIME_VALUE") for slot in tree.iter("TIME_SLOT")}
    assert str(round(1000 * (rows["start"].iloc[0] + 31.5))) in times
    next(each for each in tree.iter("ANNOTATION_VALUE") if each.text == "?").text = "Error: spill"
    tree.write(path, "UTF-8")
    segments = segments_of(study)
    assert segments["micro_error"][rows.index[:2]].tolist() == [1, 0]
    coded = segments.dropna(subset="micro_error")
    assert (sorted(coded["error_type"]), set(coded["review"])) == (
        ["", "slip", "spill"],
        {"selected"},
    )


def test_a_stored_review_opens_whole(tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    path = shutil.copy(stored / "review/answers.csv", tmp_path)
    answers = [each for each in read_coding_file(Path(path)).answers if each.verdict]
    assert [(each.verdict, each.kind, each.rater, each.is_blind) for each in answers] == [
        ("error", "wrong jar", "Zoë", True),
        ("no error", "", "Zoë", True),
        ("unsure", "", "Zoë", False),
        ("error", "", "Zoë", False),
    ]
    found = review_summary(stored / "v1/result/applied", path)
    assert (found.added, found.not_blind, list(found.video_offsets.values())) == (1, 1, [2.5])


def test_a_note_that_looks_like_a_formula_survives_every_saving(applied, tmp_path):
    file, notes = answered(applied, tmp_path / "ann.csv", "ann", []), ["=1+1", "'=1+1", "-3"]
    for moment, note in enumerate(notes, 1):
        file.answer(moment, "error", "", note, True)
    assert list(file.read()["note"][:3]) == notes
    assert ",=1+1" not in file.path.read_text()
