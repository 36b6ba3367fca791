import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.evidence.agreement import rater_agreement
from ilpmine.evidence.columns import further_columns
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from tests.io import writers
from tests.io.writers import left_out, write, write_eaf


@pytest.fixture
def coded(folder):
    """Read the study with its labels taken from codings."""
    table = pd.read_csv(folder / "subtasks.csv").drop(columns="micro_error")
    write(folder / "subtasks.csv", table.to_csv(index=False))

    def read(settings):
        write(folder / "study.toml", f"[codings]\n{settings}")
        return read_study(folder)

    return read


def labels(study):
    return "".join("-" if np.isnan(x) else str(int(x)) for x in study.segments["micro_error"])


def test_each_event_marks_one_segment_on_the_trackers_clock(folder, coded):
    rows = "P01,14,,reach\nP01,21.9,,reach\nP02,1.9,3,touch\nP02,7,,none\n"
    write(folder / "events.csv", "session,start,end,event\n" + rows)
    study = coded("files = 'events.csv'\noffsets = { P01 = 10, P02 = -2 }")
    assert labels(study) == "010010"
    assert list(study.segments["error_type"]) == ["", "reach", "", "", "touch", ""]
    assert left_out(study) == {"the error falls in no subtask": 1}
    assert study.video_offsets == {"P01": 10, "P02": -2}
    with pytest.raises(InputError, match="no offset for 'P02'"):
        coded("files = 'events.csv'\noffsets = { P01 = 10 }")
    with pytest.raises(InputError, match=r"3 of 3 error events do.*offset"):
        coded("files = 'events.csv'\noffsets = 100")


def test_a_session_is_free_of_errors_only_if_it_was_coded(folder, coded):
    write(folder / "events.csv", "session,time\nP01,5\n")
    assert labels(coded("files = 'events.csv'")) == "010---"
    write(folder / "events.csv", "session,time\nP01,5\nP02,\n")
    assert labels(coded("files = 'events.csv'")) == "010000"
    write(folder / "events.csv", "session,time,micro_error\nP01,5,1\nP02,5,0\n")
    assert labels(coded("files = 'events.csv'")) == "010000"
    write(folder / "events.csv", "session,time,event\nP01,5,reach\nP02,,reach\n")
    with pytest.raises(InputError, match="row 3, column 'time': the cell is empty"):
        coded("files = 'events.csv'")


def test_an_empty_tier_is_coded_and_an_absent_one_is_not(folder, coded):
    settings = "files = '{session}.eaf'\nerrors = 'errors'"
    write_eaf(folder / "P01.eaf", [("Errors", 1, 2, "0"), ("Errors", 5, 6, "")])
    write_eaf(folder / "P02.eaf", [], ["Errors"])
    assert labels(coded(settings)) == "010000"
    write_eaf(folder / "P02.eaf", [("Notes", 1, 2, "to do")])
    assert labels(coded(settings)) == "010---"
    with pytest.raises(InputError, match=r"names 'erors'.*Did you mean 'Errors'"):
        coded(settings.replace("'errors'", "'erors'"))
    with pytest.raises(InputError, match="say which of 'Errors', 'Notes'"):
        coded("files = '{session}.eaf'")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("majority", "-10001"), ("any", "110001"), ("all", "010001"), ("ben", "010---")],
)
def test_consensus_of_raters_with_a_tier_each(folder, coded, rule, expected):
    write_eaf(folder / "P01.eaf", [("A", 1, 2, "x"), ("A", 5, 6, "x"), ("B", 6, 7, "x")])
    write_eaf(folder / "P02.eaf", [("A", 9, 10, "x")])
    study = coded(f"files = '*.eaf'\nraters = {{ ann = 'A', ben = 'B' }}\nconsensus = '{rule}'")
    assert labels(study) == expected
    assert study.ratings["ben"].isna().tolist() == [False] * 3 + [True] * 3


def test_two_codings_of_a_session_need_raters(folder, coded):
    for rater in ("ann", "ben"):
        write(folder / rater / "P01.csv", "time\n5\n")
    with pytest.raises(InputError, match=r"put \{rater\} in files"):
        coded("files = ['ann/{session}.csv', 'ben/{session}.csv']")


def test_check_lists_the_disagreements_of_rater_columns(folder, run_cli):
    table = pd.read_csv(folder / "subtasks.csv").rename(columns={"micro_error": "ann"})
    table = table.assign(ben=["no", "yes", "yes", "yes", "no", ""], cy=[0, 1, 0, 1, 0, 0])
    write(folder / "subtasks.csv", table.to_csv(index=False))
    write(
        folder / "study.toml", "[subtasks]\nraters = ['ann', 'ben', 'cy']\n[codings]\noffsets = 2"
    )
    found = json.loads(run_cli("check", folder, "--json").stdout)
    (row,) = found["disagreements"]
    assert [row[key] for key in ("subtask", "video_start", "rater ben", "consensus")] == [
        "stir", 10, 1, 0,
    ]  # fmt: skip
    assert (found["agreement"]["segments"], found["agreement"]["observed"]) == (6, 14 / 16)
    assert "They differ on 1 of 6" in " ".join(run_cli("check", folder).stdout.split())
    assert len(ilpmine.check(folder).disagreements) == 1


def noisy_ratings(rng, n_raters):
    truth = rng.random(200) < 0.5
    return pd.DataFrame((truth[:, None] ^ (rng.random((200, n_raters)) < 0.1)) * 1.0)


def test_kappa_matches_scikit_learn_on_what_both_coded():
    ratings = noisy_ratings(np.random.default_rng(0), 2)
    ratings.loc[:29, 1] = np.nan
    found = rater_agreement(ratings, np.arange(200) // 10)
    assert found.kappa.value == pytest.approx(cohen_kappa_score(ratings[0][30:], ratings[1][30:]))
    assert found.segments == 170


def test_the_interval_of_kappa_covers_the_truth():
    # Two raters who each slip a tenth of the time agree on 82%, against 50% by chance.
    rng = np.random.default_rng(1)
    found = [rater_agreement(noisy_ratings(rng, 3), np.arange(200) // 10).kappa for _ in range(40)]
    assert sum(kappa.low <= 0.64 <= kappa.high for kappa in found) >= 35
    assert max(kappa.high - kappa.low for kappa in found) < 0.35


def test_kappa_is_undefined_without_variation_or_overlap():
    for second in ([0.0, 0.0], [np.nan, np.nan]):
        found = rater_agreement(pd.DataFrame({"a": [0.0, 0.0], "b": second}), ["p", "q"])
        assert found.to_json()["kappa"] == {"value": None, "low": None, "high": None}


def test_a_boris_state_that_stops_just_after_the_video_is_paired(tmp_path):
    """BORIS report 191."""
    path = writers.write_boris_tabular(tmp_path / "b.tsv", "P01", [("", 9, 10.02, "stir")], 10.0)
    (event,) = read_coding_file(path).events
    assert (event.session, event.start, event.end) == ("P01", 9, 10.02)
    write(path, path.read_text().replace("STOP", "START"))
    with pytest.raises(InputError, match="row 6: this START of 'stir' is unpaired"):
        read_coding_file(path)


def test_boris_with_the_observation_on_every_row(tmp_path):
    head = "Observation id,Subject,Behavior,Behavior type,Time\n"
    rows = "a,P1,cut,START,1.0\nb,P2,cut,START,1.5\na,P1,cut,STOP,2.0\nb,P2,cut,STOP,3.0\n"
    events = read_coding_file(write(tmp_path / "b.csv", head + rows)).events
    assert [(e.session, e.participant, e.end) for e in events] == [("a", "P1", 2), ("b", "P2", 3)]


def test_elan_annotations_without_times_of_their_own(tmp_path):
    def aligned(name, first, last):
        return (
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" TIME_SLOT_REF1="{first}" '
            f'TIME_SLOT_REF2="{last}"/></ANNOTATION>'
        )

    def referring(name, parent):
        tag = f'<REF_ANNOTATION ANNOTATION_ID="{name}" ANNOTATION_REF="{parent}"/>'
        return f"<ANNOTATION>{tag}</ANNOTATION>"

    text = f"""<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR TIME_ORIGIN="500"/></HEADER>
      <TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="b"/>
        <TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="5000"/></TIME_ORDER>
      <TIER TIER_ID="kind">{referring("r1", "n2")}{referring("r2", "n2")}</TIER>
      <TIER TIER_ID="part">{aligned("n1", "a", "b")}{aligned("n2", "b", "c")}</TIER>
      </ANNOTATION_DOCUMENT>"""
    coding = read_coding_file(write(tmp_path / "a.eaf", text))
    assert [(e.start, e.end) for e in coding.events] == [(3, 4), (4, 5), (1, 3), (3, 5)]
    assert "as ELAN shows" in coding.warnings[0]
    with pytest.raises(InputError, match="has no time"):
        read_coding_file(write(tmp_path / "a.eaf", text.replace(' TIME_VALUE="5000"', "")))


@pytest.mark.parametrize(
    ("row", "participant", "session"),
    [
        ("Errors 007 1.5 2.25 0.75 1", "007", ""),
        ("Errors 007 1500 2250 1", "007", ""),
        ("Errors 1500 2250 750 1", "", ""),
        ("Errors P1 1.5 2.25 1 P1_a.eaf C:/codings/P1_a.eaf", "P1", "P1_a"),
    ],
)
def test_the_choices_of_elans_export_dialog(tmp_path, row, participant, session):
    (event,) = read_coding_file(writers.write_rows(tmp_path / "a.txt", [row.split()])).events
    assert (event.start, event.end, event.label) == (1.5, 2.25, "1")
    assert (event.participant, event.session) == (participant, session)


def test_init_finds_columns_of_raters(folder):
    table = pd.read_csv(folder / "subtasks.csv").rename(columns={"micro_error": "Error rater 1"})
    write(folder / "subtasks.csv", table.assign(rater_2=1).to_csv(index=False))
    ilpmine.init_study(folder)
    assert labels(read_study(folder, require_labels=False)) == "-1-1--"


def test_codings_replace_labels_in_a_table_whose_labels_were_replaced_before(folder):
    """A result's segments.csv has both columns, and may serve as the next study's subtasks."""
    table = pd.read_csv(folder / "subtasks.csv")
    table["input_micro_error"] = [1, 1, 0, 0, 1, 0]
    write(folder / "subtasks.csv", table.to_csv(index=False))
    write(folder / "events.csv", "session,time\nP01,5\nP02,1\n")
    write(folder / "study.toml", "[codings]\nfiles = 'events.csv'")
    segments = read_study(folder).segments
    used, refused = further_columns(segments)
    assert segments.columns.is_unique
    assert not used
    assert set(refused) == {"input_micro_error", "input_input_micro_error"}
