import pandas as pd
import pytest


def outcome(result):
    return [(rule.clause, rule.true_positives, rule.false_positives) for rule in result.rules]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("scale", "shift_s"), [(1000, 0), (1, 1_700_000_000.123)])
def test_other_units_or_another_clock_change_no_rule(frames, quick_mine, preset, scale, shift_s):
    subtasks, traces = frames
    original = quick_mine(subtasks, traces=traces, preset=preset)
    moved = subtasks.assign(start=subtasks["start"] + shift_s, end=subtasks["end"] + shift_s)
    changed = {name: (t * scale).assign(time=t["time"] + shift_s) for name, t in traces.items()}
    result = quick_mine(moved, traces=changed, preset=preset)
    assert outcome(result) == outcome(original)
    assert result.assessment.n_candidates == original.assessment.n_candidates
    shifted = (result.matches["start"] - shift_s).tolist()
    assert shifted == pytest.approx(original.matches["start"].tolist(), abs=1e-4)


def test_the_order_of_rows_changes_no_rule(frames, quick_mine):
    subtasks, traces = frames
    shuffled = subtasks.sample(frac=1, random_state=0)
    assert outcome(quick_mine(shuffled, traces=traces)) == outcome(
        quick_mine(subtasks, traces=traces)
    )


def test_times_come_back_as_they_were_given(frames, quick_mine):
    subtasks, traces = frames
    in_seconds = quick_mine(subtasks, traces=traces).match_table()["start"]

    def given_as(convert, settings=None):
        table = subtasks.assign(start=convert(subtasks["start"]), end=convert(subtasks["end"]))
        logs = {name: trace.assign(time=convert(trace["time"])) for name, trace in traces.items()}
        result = quick_mine(table, traces=logs, settings=settings)
        assert result.match_table()["start"].tolist() == convert(in_seconds).tolist()
        assert result.segment_table()["end"].tolist() == table["end"].tolist()

    given_as(lambda s: (s * 1000).round(), {"time_unit": "ms"})
    given_as(lambda s: pd.Timestamp("2024-03-04") + pd.to_timedelta((s * 1000).round(), unit="ms"))
