"""Text files in the encodings that people save."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.errors import InputError
from afa.formats.text import read_text


@given(
    st.text("ab1,;\n -_ Müé’ßñÅ°", max_size=40) | st.text("ab1,\n 顔１Жğ€", max_size=40),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_read_as_it_was_saved(tmp_path_factory, text, encoding):
    content = text.encode(encoding, "replace")
    # Bytes that are valid UTF-8 are taken for that.
    if encoding == "cp1252" and content.decode(errors="ignore").encode() == content:
        encoding = "utf-8"
    (path := tmp_path_factory.getbasetemp() / "saved.csv").write_bytes(content)
    assert read_text(path) == content.decode(encoding)


def test_utf_16_that_is_cut_short_is_refused_by_name(tmp_path):
    (tmp_path / "a.csv").write_bytes("start".encode("utf-16")[:-1])
    with pytest.raises(InputError, match=r"a\.csv: its text is damaged"):
        read_text(tmp_path / "a.csv")
