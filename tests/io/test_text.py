import pytest

from ilpmine.io.tables.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_minus_signs_are_not_taken_for_a_code_page(tmp_path, encoding):
    text = "time,value\n" + "".join(f"{n},\u2212{n * 0.371:.3f}\n" for n in range(400))
    (tmp_path / "signal.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "signal.csv") == text
