import pytest

from ilpmine.io.tables.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_minus_signs_are_not_taken_for_a_code_page(tmp_path, encoding):
    text = "time,value\n" + "".join(f"{n},\u2212{n * 0.371:.3f}\n" for n in range(400))
    (tmp_path / "signal.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "signal.csv") == text


def test_a_name_far_down_a_long_file_and_a_stated_encoding_with_a_mark(tmp_path):
    text = "time,note\n" + "0.125,\n" * 50_000 + "1,Käse\n"
    for saved, stated in (("utf-8", None), ("utf-8-sig", "utf-8"), ("cp1252", None)):
        (tmp_path / "log.csv").write_bytes(text.encode(saved))
        assert read_text(tmp_path / "log.csv", stated).splitlines()[::50_001] == [
            "time,note",
            "1,Käse",
        ]
