"""Reading a folder of signals, and writing folders of results."""

import pandas as pd
import pytest

from ilpmine import InputError
from ilpmine.api import situations
from ilpmine.situations.labels import open_labelled


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fault_in_a_file_is_told_once_from_any_process(two_levels, jobs):
    signal = two_levels()[0]
    folder = open_labelled({"one": signal, "two": signal.assign(note="x")}, require_labels=False)
    with pytest.warns(UserWarning, match="two: left out 'note'") as told:
        rows = [folder.each(lambda each, _: len(each.time), "Reading", jobs) for _ in range(2)]
    assert rows == [[600, 600]] * 2
    assert sum("left out" in str(each.message) for each in told) == 1


def test_labels_may_name_a_signal_as_its_file(two_levels):
    signal, labels = two_levels()
    written = pd.Series(["one", "One.csv", r"signals\two.csv", "TWO"])
    folder = open_labelled({"one": signal, "two": signal}, labels.assign(signal=written))
    assert list(folder.labels["signal"]) == ["one", "one", "two", "two"]


def test_an_evaluation_does_not_replace_a_clustering(two_levels, tmp_path):
    signal, labels = two_levels()
    situations.cluster({"one": signal}, labels, out=tmp_path / "out")
    with pytest.raises(InputError, match="holds a saved clustering"):
        situations.evaluate({"one": signal}, labels, out=tmp_path / "out")
    assert sorted(situations.load_model(tmp_path / "out/model.json").names) == ["high", "low"]


def test_one_data_frame_will_do_for_a_folder(two_levels):
    signal, labels = two_levels()
    model = situations.train(signal, labels.assign(signal="monday"))
    assert list(situations.label(model, signal).segments["label"]) == ["low", "high"] * 2
    with pytest.raises(InputError, match=r"no labels\. Give a table"):
        situations.train(signal)
    with pytest.raises(InputError, match=r"are a list\. Give a folder"):
        situations.train([signal], labels)


def test_an_error_comes_with_the_fault_that_caused_it(two_levels):
    signal, labels = two_levels()
    with pytest.raises(InputError) as refused:
        situations.train(
            {"one": signal, "two": signal.assign(b="off-line")}, labels.assign(signal="two")
        )
    assert "no values in a column b" in refused.value.problems[0]
    assert "left out 'b'" in refused.value.problems[1]


def test_padding_is_no_part_of_a_name(two_levels):
    signal, labels = two_levels()
    padded = labels.assign(label=["low\0", "high", "low", "high"])
    assert list(open_labelled(signal, padded).labels["label"]) == ["low", "high"] * 2


def test_a_unit_in_a_header_does_not_rescale_date_times(two_levels):
    signal, labels = two_levels()
    dated = signal.assign(time=pd.to_datetime(signal["time"], unit="s"))
    times = {f"{end} (ms)": pd.to_datetime(labels[end], unit="s") for end in ("start", "end")}
    folder = open_labelled(dated, labels[["label"]].assign(**times))
    assert list(folder.labels["start"]) == [0, 30, 60, 90]


def test_a_flat_folder_does_not_take_its_tables_for_signals(two_levels, tmp_path):
    signal, labels = two_levels()
    moves = pd.DataFrame({"from": ["low"], "to": ["high"]})
    for name, table in {"monday": signal, "Labels": labels, "map": moves}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    folder = open_labelled(tmp_path)
    assert (list(folder.sources), len(folder.labels)) == (["monday"], 4)
