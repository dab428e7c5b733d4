"""The 2020 study's own files: fetching them, and knowing them."""

import csv
import gzip
from contextlib import nullcontext
from pathlib import Path

import pytest

from reshift.core.errors import InputError
from reshift.studies.label_shift.data import published
from reshift.studies.label_shift.data.published import read_published
from reshift.studies.label_shift.data.published_files import PUBLISHED


def test_every_mnist_and_cifar10_file_has_a_checksum():
    with Path(published.__file__).with_name("md5.csv").open() as stream:
        listed = {(row["dataset"], f"{row['unpacked_file']}.gz") for row in csv.DictReader(stream)}
    assert listed == {(name, file) for name in ("mnist", "cifar10") for file in PUBLISHED[name].names(10)}


@pytest.mark.parametrize("name", ["cifar10", "cifar100", "mnist"])
def test_the_authors_files_are_downloaded_once_and_checked(server, tmp_path, monkeypatch, name):
    for file in PUBLISHED[name].names(10):
        labels = "1\n0\n" if name == "cifar10" else "0\t1\n1\t0\n"
        server.pages[f"{PUBLISHED[name].record}/{file}"] = gzip.compress(
            (labels if "labels" in file else "1\t2.5\n3\t-4\n").encode()
        )
    address = server.root + "/{record}/{name}"
    server.faults[".*test_labels"] = "web page"
    with pytest.raises(InputError, match="run the same command again"):
        read_published(name, tmp_path, 10, address, tries=1)
    server.faults.clear()
    if name != "cifar100":
        with pytest.raises(InputError, match=r"valid_labels.*the authors' MD5, [0-9a-f]{32}"):
            read_published(name, tmp_path, 10, address)
        monkeypatch.setattr(published, "_require_checksums", lambda *_: None)
    pools = read_published(name, tmp_path, 10, address)
    assert pools.test_logits.tolist() == [[[1, 2.5], [3, -4]]] * 10 and pools.valid_labels.tolist() == [1, 0]
    assert len(server.requests) == 23


def test_a_missing_or_damaged_file_of_the_authors(tmp_path):
    with pytest.raises(InputError, match=r"kaggle_dr\.txt\.gz is missing"):
        read_published("retinopathy", tmp_path, 1, None)
    (tmp_path / "kaggle_dr.txt.gz").write_bytes(gzip.compress(b"a\t0\t1,2\n")[:-6])
    with pytest.raises(InputError, match="not in the authors' format"):
        read_published("retinopathy", tmp_path, 1, None)


def test_a_download_that_is_not_a_table_is_not_kept(server, tmp_path):
    page, address = "3459399/kaggle_dr.txt.gz", server.root + "/{record}/{name}"
    server.pages[page] = gzip.compress(b"<html>\n<p>Try later</p>\n</html>\n")
    with pytest.raises(InputError, match=r"no numbers.*label_shift\.folder"):
        read_published("retinopathy", tmp_path, 1, address, tries=1)
    assert not list(tmp_path.iterdir())
    server.pages[page] = gzip.compress(b"a\t0\t2,1\nb\t1\t1,2\n")
    with pytest.raises(InputError, match="it has 2 rows, and the published file 3,514"):
        read_published("retinopathy", tmp_path, 1, address)


@pytest.mark.parametrize("rows", [b"a\t0\t2,1\nb\t2\t1,2\n", b"a\t0\t1,2\nb\t1\t2,1\n", b"a\t0\tnan,1\n"])
def test_a_wrong_file_of_the_authors_names_the_key(tmp_path, rows):
    (tmp_path / "kaggle_dr.txt.gz").write_bytes(gzip.compress(rows))
    with pytest.raises(InputError, match=r"kaggle_dr.*label_shift\.folder"):
        read_published("retinopathy", tmp_path, 1, None)


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        (lambda lines: ["\ufeff" + lines[0], *lines[1:]], False),
        (lambda lines: lines[:3200], True),
        (lambda lines: lines * 2, True),
        (lambda lines: lines[::-1], True),
        (lambda lines: [lines[0].replace("5.60", "5.70"), *lines[1:]], True),
    ],
    ids=["saved again", "cut", "doubled", "reordered", "edited"],
)
def test_retinopathy_with_other_numbers_than_the_published_is_refused(shared, tmp_path, change, refused):
    lines = gzip.decompress((shared / "label-shift/data/kaggle_dr.txt.gz").read_bytes()).decode().splitlines()
    (tmp_path / "kaggle_dr.txt.gz").write_bytes(gzip.compress("\r\n".join(change(lines)).encode()))
    with pytest.raises(InputError, match="does not hold the published numbers") if refused else nullcontext():
        read_published("retinopathy", tmp_path, 1, None)
