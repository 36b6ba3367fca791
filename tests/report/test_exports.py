from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from ilpmine.core.errors import InputError
from ilpmine.report.kit.printing import printing
from ilpmine.report.mining import figures
from ilpmine.report.mining.elan import export_elan


def tiers(path):
    """Each tier's (start, end, text), after checking what the EAF 3.0 schema demands."""
    root = ElementTree.parse(path).getroot()
    assert {"DATE", "AUTHOR", "VERSION"} <= root.attrib.keys()
    order = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE"]
    assert [child.tag for child in root] == sorted((child.tag for child in root), key=order.index)
    slots = {
        slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")
    }
    assert [0, *slots.values()] == sorted([0, *slots.values()])
    ids = [each.get("ANNOTATION_ID") for each in root.iter("ALIGNABLE_ANNOTATION")]
    assert len(set(ids)) == len(ids)
    kinds = {kind.get("LINGUISTIC_TYPE_ID") for kind in root.iter("LINGUISTIC_TYPE")}
    assert all(tier.get("LINGUISTIC_TYPE_REF") in kinds for tier in root.iter("TIER"))
    return {
        tier.get("TIER_ID"): [
            (slots[each.get("TIME_SLOT_REF1")], slots[each.get("TIME_SLOT_REF2")], each[0].text)
            for each in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        for tier in root.iter("TIER")
    }


def test_elan_tiers_hold_every_match_on_the_video_clock(mined, tmp_path, offset_s):
    files = {path.stem: tiers(path) for path in export_elan(mined.presentation(), tmp_path)}
    assert len(files) == 8
    for match in mined.matches.itertuples():
        rule = mined.rule(match.rule)
        tier = files[match.session][f"Rule {rule.id} ({rule.verdict}, simulated)"]
        start, end = (round(1000 * (time + offset_s)) for time in (match.start, match.end))
        assert any(first <= start and end <= last for first, last, _ in tier)
        assert all(before[1] <= after[0] for before, after in pairwise(tier))


def test_elan_merges_overlaps_and_drops_time_before_the_video(mined, tmp_path):
    session = mined.matches["session"].iloc[0]
    matches = mined.matches.iloc[[0] * 5].assign(
        start=[1, 4.5, 7, 7.5, 9], end=[2, 6, 8, 8.5, 9], subtask="<a>\x01&"
    )
    study = replace(mined.study, video_offsets={session: -5.0})
    export_elan(replace(mined, matches=matches, study=study).presentation(), tmp_path)
    text = "Rule 1: <a> &"
    assert next(iter(tiers(tmp_path / f"{session}.eaf").values())) == [
        (0, 1000, text),
        (2000, 3500, text),
        (4000, 4020, text),
    ]


def test_elan_files_stay_in_their_folder_and_apart(applied, tmp_path):
    names = {"P01": "../a", "P02": "x/A", "P03": "x:a"}
    renamed = replace(
        applied,
        segments=applied.segments.replace({"session": names}),
        matches=applied.matches.replace({"session": names}),
        recordings={names[old]: each for old, each in applied.recordings.items()},
    )
    files = export_elan(renamed.presentation(), tmp_path / "elan")
    assert len({path.name.casefold() for path in files}) == 3
    assert sorted(tmp_path.rglob("*.eaf")) == sorted(files) == sorted((tmp_path / "elan").iterdir())
    flagged = [each for path in files for each in tiers(path)["Flagged"]]
    assert len(flagged) == applied.segments["flagged"].sum() > 0
    assert max(end for _, end, _ in flagged) < 120_000


def test_figures_export_as_svg_and_pdf(mined, tmp_path):
    with printing(
        figures.all_figures(replace(mined, rules=mined.rules[:1]).presentation()), tmp_path
    ):
        pass
    files = list(tmp_path.iterdir())
    assert len(files) == 2 * len(figures.FIGURES)
    for path in files:
        if path.suffix == ".pdf":
            assert path.read_bytes().startswith(b"%PDF")
            assert b"CreationDate" not in path.read_bytes()
        else:
            assert "Simulated" in "".join(ElementTree.parse(path).getroot().itertext())


def test_the_drawn_pattern_obeys_the_rule(bare):
    rule = max(bare.rules, key=lambda rule: len(rule.pattern.steps))
    assert rule.pattern.steps
    bins = bare.bins.shapes[rule.pattern.signal]
    _, *steps, _ = bare.figure("pattern", rule=rule.id).axes[0].lines
    rises, spans = (np.array([np.diff(line.get_data()[k])[0] for line in steps]) for k in (1, 0))
    for step, rise, span in zip(rule.pattern.steps, rises, spans, strict=True):
        sizes = bins.rise if rise > 0 else bins.fall
        assert sizes.names[sizes.assign(np.abs([rise]))[0]] == step.change
        assert bins.span.names[bins.span.assign(np.array([span]))[0]] == step.span


def test_the_timeline_is_the_sessions_speed_on_the_video_clock(mined, offset_s):
    time, speed = mined.figure("timeline", session="Zed-P03").axes[0].lines[0].get_data()
    recording = mined.recordings["Zed-P03"]
    np.testing.assert_allclose(
        speed,
        np.interp(time - offset_s, recording.time, recording.channels["hand"].values),
        atol=1e-9,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pie"], "Choose among pattern"),
        (["timeline", "nobody"], "no session 'nobody'"),
        (["validation"], "nothing for the figure"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(bare, arguments, message):
    with pytest.raises(InputError, match=message):
        bare.figure(*arguments)


def test_methods_follow_the_run(mined, bare, applied):
    for part in (
        "8 simulated participants",
        "resampled to 50 Hz",
        "99 permutations",
        "2 folds",
        "the raters are evenly split",
        f"{mined.assessment.n_candidates:,} distinct rules",
        f"SWI-Prolog {mined.versions['SWI-Prolog']}",
    ):
        assert part in mined.methods()
    for part in (
        "two hands in 3 dimensions",
        "0.5 s moving",
        "grip",
        "not tested",
        "not cross-val",
    ):
        assert part in bare.methods()
    assert "spectral arc length" in mined.methods()
    assert "spectral arc length" not in bare.methods()
    assert "without any refitting" in applied.methods()


def test_the_manual_runs(doc_commands):
    assert "We analysed 213 subtask segments" in doc_commands("docs/report.md")
