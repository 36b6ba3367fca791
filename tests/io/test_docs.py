import json


def test_the_reference_page(doc_commands):
    assert "kitchen (simulated) has no problems" in doc_commands("docs/study-files.md")


def test_the_page_on_other_programs(doc_commands):
    assert "it reads 10 sessions of 10 participants" in doc_commands("docs/formats.md")


def test_from_unity_and_elan_to_rules(doc_commands, tmp_path):
    printed = " ".join(doc_commands("docs/unity-elan.md").split())
    assert 'files = "elan/{rater}/{session}.eaf"' in printed
    assert "They differ on 3 of 132 segments" in printed
    result = json.loads((tmp_path / "my_result/result.json").read_text(encoding="utf-8"))
    assert (result["segments"], result["errors"]) == (161, 33)
    assert result["rules"][0]["verdict"] == "supported"
