"""Small files that would take great time or memory are refused under a cap, by name and cause."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from afa.formats.unit_model import SHIPPED

SCRIPT = """
import os, resource, sys
from pathlib import Path
from afa.errors import InputError
from afa.formats import elan, tables, tracks, unit_model, workbook
cap = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE") + 350 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
readers = {
    ".xlsx": lambda path: tables.read_table(path, ["start"]), ".eaf": elan.read_elan,
    ".npz": unit_model.load_model, ".tracks": tracks.load_measurements,
}
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        readers[path.suffix](path)
    except InputError as error:
        print(error)
"""
SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"


def changed(path, source, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_each_is_refused_in_little_memory(tmp_path):
    book, plain = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["start"])
    book.save(plain)

    def rows(more):
        return lambda xml: xml.replace(b"</sheetData>", more + b"</sheetData>")

    changed(tmp_path / "far.xlsx", plain, SHEET, rows(b'<row r="2000000000"><c><v>1</v></c></row>'))
    changed(tmp_path / "wide.xlsx", plain, SHEET, rows(b"<row>" + b"<c/>" * 5_000_000 + b"</row>"))
    changed(tmp_path / "sparse.xlsx", plain, SHEET, rows(b'<row><c r="XFD2"/></row>' * 100_000))
    changed(
        tmp_path / "styles.xlsx", plain, STYLES, lambda xml: xml.replace(b"<xf ", b"<xf/>" * 10**6 + b"<xf ")
    )
    changed(tmp_path / "broken.xlsx", plain, SHEET, lambda xml: xml[:-40])

    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (10**12,)})
    for name in ("declared.npz", "declared.tracks"):
        changed(tmp_path / name, SHIPPED / "units.npz", "meta.npy", lambda _: header.getvalue())
    changed(tmp_path / "packed.npz", SHIPPED / "units.npz", "vertices.npy", lambda own: own + bytes(10**8))
    changed(
        tmp_path / "lacking.npz",
        SHIPPED / "units.npz",
        "meta.npy",
        lambda own: own.replace(b"featu", b"xeatu"),
    )
    (tmp_path / "nested.eaf").write_bytes(b"<ANNOTATION_DOCUMENT>" + b"<a>" * 7_000_000)
    (tmp_path / "entities.eaf").write_bytes(b'<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT/>')

    said = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path], text=True).splitlines()
    assert [line.partition(": ")[0] for line in said] == list(map(str, sorted(tmp_path.iterdir())))
    for line in said:
        is_damaged = any(name in line for name in ("broken", "declared", "lacking", "entities"))
        assert ("damaged" if is_damaged else "limit") in line.partition(": ")[2]
