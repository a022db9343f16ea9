"""Damaged, lost and abandoned files; backups of them; and a full disk."""

import hashlib
import json
import shutil
import subprocess
import sys
import time
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import update

from peakmatch.errors import PeakmatchError
from peakmatch.local import LocalClient
from peakmatch.service import backups, bundles, collections, job_files, jobs, purging, region_sets
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch.store.files import Files, original
from peakmatch.store.tables import Job
from peakmatch_client.options import UploadOptions
from tests.servers import environment, peakmatch
from tests.service.filling import add_set


@jobs.job_kind("reverse")
def reverse(service, job):
    file = service.settings.home / "reversed"
    file.write_bytes(job_files.read(service, job, job_files.INPUT)[::-1])
    return job_files.outcome(service, job, {}, [file])


def opened(home):
    return Service(Settings(home=home, database_url=None))


@pytest.fixture
def service(tmp_path):
    with opened(tmp_path / "home") as service:
        bundles.offer_configured_bundle(service)
        yield service


def add(service, data, name):
    return add_set(service, LOCAL, data, UploadOptions(name=name))


def path_of(service, data):
    return Path(service.settings.storage, original(hashlib.sha256(data).hexdigest()))


def private_files(service):
    return service.files.find("originals") + service.files.find("cells")


def test_a_backup_names_bad_files_saves_the_rest_and_adding_them_again_repairs(service, peaks, tmp_path):
    cut, lost, whole = (add(service, peaks(seed), f"{seed}.bed") for seed in range(3))
    path_of(service, peaks(0)).write_bytes(peaks(0)[:-9])
    path_of(service, peaks(1)).unlink()
    with pytest.raises(PeakmatchError, match="SHA-256"):
        region_sets.download(service, LOCAL, cut.id)

    done = peakmatch(environment(service.settings.home), "backup", tmp_path / "backup", check=False)
    assert done.returncode == 1
    assert [found.id in done.stderr for found in (cut, lost, whole)] == [True, True, False]
    with opened(tmp_path / "restored") as restored:
        copied = backups.restore(restored, tmp_path / "backup")
        assert (copied.region_sets, len(copied.faults)) == (3, 2)
        assert region_sets.download(restored, LOCAL, whole.id)[1] == peaks(2)

    again = [add(service, peaks(seed), f"{seed}.bed") for seed in range(3)]
    assert [found.id for found in again if "repaired" in str(found.changes)] == [cut.id, lost.id]
    assert region_sets.download(service, LOCAL, cut.id)[1] == peaks(0)
    assert backups.back_up(service, tmp_path / "repaired").faults == []


def test_an_export_names_bad_files_and_saves_the_rest(service, peaks, tmp_path):
    cut, lost, whole = (add(service, peaks(seed), f"{seed}.bed") for seed in range(3))
    path_of(service, peaks(0)).write_bytes(peaks(0)[:-9])
    path_of(service, peaks(1)).unlink()
    with LocalClient(service.settings) as client, pytest.raises(PeakmatchError) as refusal:
        client.export_files("default", tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.namelist() == ["2.bed", "sheet.xlsx", "!missing.txt"]
        assert archive.read("2.bed") == peaks(2)
        noted = archive.read("!missing.txt").decode()
    home = environment(service.settings.home)
    done = peakmatch(home, "export", "default", "--out", tmp_path / "out", check=False)
    assert (done.returncode, (tmp_path / "out" / "2.bed").read_bytes()) == (1, peaks(2))
    for told in (refusal.value.message, noted, done.stderr):
        assert [found.id in told for found in (cut, lost, whole)] == [True, True, False]


def test_a_damaged_bundle_is_named_and_repaired(service, tmp_path):
    part = next(Path(service.settings.storage).glob("bundles/*/*.safetensors*"))
    whole = part.read_bytes()
    part.write_bytes(whole[:-1])
    (fault,) = backups.back_up(service, tmp_path / "backup").faults
    assert service.active_version() in fault
    bundles.use_bundle(service)
    assert part.read_bytes() == whole


def test_no_part_of_a_bundle_is_held_in_memory_to_be_kept_or_backed_up(service, tmp_path):
    parts = list(Path(service.settings.storage).glob("bundles/*/*.safetensors*"))
    largest = max(parts, key=lambda part: part.stat().st_size)
    size = largest.stat().st_size
    largest.unlink()
    tracemalloc.start()
    try:
        bundles.use_bundle(service)
        assert backups.back_up(service, tmp_path / "backup").faults == []
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


def test_a_jobs_files_come_back_from_a_backup_unless_they_are_damaged(service, tmp_path):
    job_id = job_files.submit(service, LOCAL, "reverse", {}, b"abc").id
    jobs.wait_for(service, LOCAL, job_id)
    backups.back_up(service, backup := tmp_path / "backup")
    with opened(tmp_path / "restored") as restored:
        assert backups.restore(restored, backup).faults == []
        with restored.database.read() as session:
            assert job_files.read(restored, session.get(Job, job_id), "reversed") == b"cba"
    next(backup.rglob("reversed")).write_bytes(b"cb")
    with opened(tmp_path / "again") as restored:
        (fault,) = backups.restore(restored, backup).faults
    assert job_id in fault


def test_a_backups_format_and_database_are_checked(tmp_path):
    with opened(tmp_path / "home") as service:
        backups.back_up(service, backup := tmp_path / "backup")
        manifest = backup / backups.MANIFEST
        written = json.loads(manifest.read_text())
        for change, cause in [({"format": 99}, "newer"), ({"database_sha256": "0" * 64}, "has changed")]:
            manifest.write_text(json.dumps(written | change))
            with pytest.raises(PeakmatchError, match=cause):
                backups.restore(service, backup)
        manifest.unlink()
        assert backups.restore(service, backup).faults == []


@pytest.mark.parametrize("ending", ["time passes", "the collection is deleted"])
def test_what_a_killed_upload_wrote_is_removed(service, peaks, monkeypatch, ending):
    add(service, peaks(), "kept.bed")
    kept, put = private_files(service), Files.put

    def killed_afterwards(files, key, data):
        put(files, key, data)
        path = Path(service.settings.storage, key)
        path.with_name(f".partial-{path.name}-x").write_bytes(data[:9])
        raise KeyboardInterrupt

    monkeypatch.setattr(Files, "put", killed_afterwards)
    with pytest.raises(KeyboardInterrupt):
        add(service, peaks(1), "lost.bed")
    with pytest.raises(KeyboardInterrupt):
        job_files.submit(service, LOCAL, "reverse", {}, b"abc")
    purging.finish(service)
    assert len(private_files(service)) == 5  # their writers may only be slow
    if ending == "time passes":
        with service.database.write() as write:
            write.execute(update(Job).values(due_at=time.time() - 1))
    else:
        collections.delete_collection(service, LOCAL, "default")
    purging.finish(service)
    assert private_files(service) == (kept if ending == "time passes" else [])


def test_a_sweep_takes_only_what_nothing_points_to(service, peaks):
    add(service, peaks(), "kept.bed")
    job_files.submit(service, LOCAL, "reverse", {}, b"abc")
    kept, strays, asked = private_files(service), [original("f" * 64), "cells/x/input"], []
    for key in strays:
        service.files.put(key, b"private")
    assert purging.sweep(service, asked.extend) == 2
    assert (asked, private_files(service)) == (strays, kept)


FULL_DISK = """
import contextlib, os, pathlib, sys
from peakmatch.service import bundles, collections, editing, jobs, uploads
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.service.queries import queries_for
from peakmatch.store import database
from peakmatch_client.options import SearchOptions, UploadOptions

home, data = pathlib.Path(os.environ["PEAKMATCH_HOME"]), pathlib.Path(sys.argv[1]).read_bytes()
database.RESERVE_BYTES = 5 << 20

def fill():
    with contextlib.suppress(OSError), (home / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 16))

def add(service, number):
    options = UploadOptions(name=str(number), label=[f"{key}={'x' * 2000}" for key in range(40)])
    return uploads.upload(service, LOCAL, data + b"#%d\\n" % number, options).id

with Service() as service:
    bundles.offer_configured_bundle(service)
    first = uploads.upload(service, LOCAL, data, UploadOptions()).id
    jobs.run_next(service)
    for number in range(60):  # more than one transaction can delete within the reserve
        add(service, number)
fill()
with Service() as service:
    assert queries_for(service, LOCAL).search(data, SearchOptions()).neighbors[0].id == first
    editing.delete_set(service, LOCAL, first)
(home / "ballast").unlink()
with Service() as service:
    add(service, 60)
    fill()
    collections.delete_collection(service, LOCAL, "default")
    print(service.files.find("originals"))
"""


def test_a_full_disk_can_be_searched_and_emptied(tmp_path, peaks):
    (home := tmp_path / "home").mkdir()
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=400m tmpfs "$0" && exec "$@"', home]
    if not shutil.which("unshare") or subprocess.run([*mounting, "true"], capture_output=True).returncode:
        pytest.skip("needs a private mount namespace")
    (file := tmp_path / "peaks.bed").write_bytes(peaks())
    command = [*mounting, sys.executable, "-c", FULL_DISK, file]
    done = subprocess.run(command, env=environment(home), capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
