import zipfile

import openpyxl
import pytest

from afa.corpora.ckplus import read_ckplus
from afa.corpora.manifest import read_manifest
from afa.errors import InputError
from afa.formats.tables import table_text

CLEAN = "sequence,subject,source,facs,last_frame,gender\na,Zoë,v/a.mp4,1+2,12,female\nb,02,frames,,,male\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("v/a.mp4", "frames/f10.png", "frames/F9.PNG", "frames/._f1.png", "frames/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def read(folder, content):
    (folder / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_manifest(folder / "m.csv").sequences


def test_a_clean_manifest(folder):
    a, b = read(folder, CLEAN)
    assert (a.subject, a.files, a.facs, a.last_frame) == ("Zoë", (folder / "v/a.mp4",), "1+2", 12)
    assert (b.subject, b.facs, b.traits) == ("02", None, {"gender": "male"})
    assert [path.name for path in b.files] == ["F9.PNG", "f10.png"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("\n", ",,\r\n\r\n"),
        "Smile study, wave 2\n,,,\n" + CLEAN,
        CLEAN.replace("sequence", "Sequence").replace("last_frame", "Last Frame").replace("female", "Female"),
        CLEAN.replace("v/a", "v\\a")
        .replace("12", "12.0")
        .replace("1+2", '"AU1, AU2"')
        .replace(",,,", ",NA,NA,"),
    ],
)
def test_a_manifest_as_people_save_it(folder, saved):
    assert read(folder, saved) == read(folder, CLEAN)


def test_a_workbook(folder):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in (["Wave 2"], CLEAN.splitlines()[0].split(","), ["a", "Zoë", "v/a.mp4", "1+2", 12.0, "female"]):
        sheet.append(row)
    workbook.save(folder / "m.xlsx")
    assert read_manifest(folder / "m.xlsx").sequences == read(folder, CLEAN)[:1]


def test_every_fault_is_listed_at_once_by_row(folder):
    rows = ["", "A,x,gone.mp4,1.2,,", "c,zoë,v/a.mp4,4,1,", "d,,v,4,2.5,", "e,x,v/a.mp4|v/a.mp4,1,2,3,4"]
    with pytest.raises(InputError) as caught:
        read(folder, CLEAN + "\n".join(rows))
    expected = [
        "10 faults",
        "row 5: sequence A is also on row 2",
        "row 5, source: ",
        "row 5, facs: '1.2' is not a FACS code",
        "row 6: subject zoë is written Zoë",
        "row 6: last_frame 1 is not after frame 1",
        "row 7: subject is empty",
        "row 7, source: the folder v has no pictures",
        "row 7, last_frame: '2.5' is not a frame number",
        "row 8: '4' is under no column",
        "row 8, source: only pictures",
    ]
    for line, part in zip(str(caught.value).splitlines(), expected, strict=True):
        assert part in line


def test_a_missing_column_is_named(folder):
    with pytest.raises(InputError, match=r"lacks the column facs$"):
        read(folder, CLEAN.replace("facs", "code"))


def test_a_name_is_no_formula():
    assert table_text(["a", "b"], [{"a": "=1+1", "b": -2}]) == "a,b\n'=1+1,-2\n"


def test_ckplus_faults_and_uncoded_sequences(tmp_path):
    for name in ("S005_001_00000001.png", "S005_002_00000001.png"):
        (tmp_path / name).touch()
    facs = tmp_path / "S005_001_00000001_facs.txt"
    facs.write_text("   1.7000000e+01   2.0000000e+00\n\n   4.0000000e+00   0.0000000e+00\n")
    assert [sequence.facs for sequence in read_ckplus(tmp_path).sequences] == ["4+17B", None]
    facs.write_text("1.2000000e+00 0\n")
    (tmp_path / "side.csv").write_text("subject,gender\nS006,male\n")
    with pytest.raises(InputError, match=r"(?s)2 faults.*whole action unit.*row 2: CK\+ has no S006"):
        read_ckplus(tmp_path, tmp_path / "side.csv")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(251 * 10**6))
    with pytest.raises(InputError, match="limit of 150 MB"):
        read_manifest(tmp_path / "a.xlsx")
