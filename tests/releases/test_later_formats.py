"""Files of the formats that came after release 3."""

import json
from pathlib import Path

import tenpennies_env as tp

STORED = Path(__file__).parent / "4"


def test_a_record_of_format_3_opens_whole(tmp_path):
    stored = (STORED / "evaluated.json").read_bytes()
    record = tp.load_record(STORED / "evaluated.json")
    assert json.loads(stored)["format"] == 3
    assert record.replaced
    assert [bool(checksum) for checksum in record.checksums] == [False, True]
    record.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == stored
