"""The cache: damaged, read-only, shared, and full. Its entries here are cheap ones."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cufc.driver import cache
from cufc.driver.cache import cache_folder
from cufc.driver.errors import BuildError

NAME = f"thing-{cache.key_of([])}"
# Makes entries of 400 kB. It then lives until its input ends.
MAKER = """\
import sys
from cufc.driver import cache
for word in sys.argv[1:]:
    cache.entry(f"{word}-{'0' * 20}", lambda folder: (folder / "data").write_bytes(b"x" * 400_000))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def private(tmp_path, monkeypatch):
    monkeypatch.setenv("CUFC_CACHE", str(tmp_path / "new" / "cache"))
    return cache_folder.path()


def fill(folder):
    (folder / "program").write_text("as it was made")
    (folder / "program").chmod(0o700)


def never(folder):
    pytest.fail("the entry was built again")


def start_making(*words):
    command = [sys.executable, "-c", MAKER, *words]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def make(*words):
    maker = start_making(*words)
    assert maker.communicate() == (b"\n", None)


def kinds_in(private):
    return sorted(path.name.partition("-")[0] for path in private.glob("*-*") if path.is_dir())


def scramble(file):
    before = file.stat()
    file.write_bytes(b"?" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "truncated": lambda file: os.truncate(file, 5),
    "emptied": lambda file: os.truncate(file, 0),
    "scrambled": scramble,
    "deleted": Path.unlink,
    "not executable": lambda file: (file.parent / "program").chmod(0o600),
    "file as folder": lambda file: (file.unlink(), file.mkdir()),
    "entry as file": lambda file: (shutil.rmtree(file.parent), file.parent.touch()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entry_is_built_again(damage):
    entry = cache.entry(NAME, fill)
    made = {path: (path.read_bytes(), path.stat().st_mode) for path in entry.iterdir()}
    for file in made:
        DAMAGE[damage](file)
        assert cache.entry(NAME, fill) == entry
        assert {path: (path.read_bytes(), path.stat().st_mode) for path in entry.iterdir()} == made


def test_copy_of_a_cache_is_used_and_made_private(private, tmp_path, monkeypatch):
    cache.entry(NAME, fill)
    shutil.copytree(private.parent, tmp_path / "restored", copy_function=shutil.copy)
    monkeypatch.setenv("CUFC_CACHE", str(tmp_path / "restored"))
    cache_folder.path().chmod(0o755)
    assert stat.S_IMODE(cache.entry(NAME, never).parent.stat().st_mode) == 0o700


def test_killed_build_is_cleared_away(folder, private):
    script = (
        "import os, sys; from cufc.driver import cache\n"
        "cache.entry(sys.argv[1], lambda target: ((target / 'half').touch(), os._exit(9)))"
    )
    for name in (NAME, f"other-{'0' * 20}"):
        assert folder.call(sys.executable, "-c", script, name).returncode == 9
    assert not (cache.entry(NAME, fill) / "half").exists()
    assert sorted(os.listdir(private)) == ["in-use", NAME, f"{NAME}.lock"]


def test_threads_build_an_entry_once():
    built = []
    with ThreadPoolExecutor(16) as pool:
        entries = set(pool.map(lambda _: cache.entry(NAME, built.append), range(16)))
    assert len(built) == len(entries) == 1


def test_read_only_cache(monkeypatch):
    """The failures are mocked, since permissions do not stop root."""

    def refuse(*arguments, **settings):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    entry = cache.entry(NAME, fill)
    for writer in (
        "os.open",
        "os.mkdir",
        "os.utime",
        "fcntl.lockf",
        "cufc.driver.cache.entries.open",
    ):
        monkeypatch.setattr(writer, refuse, raising=False)
    assert cache.entry(NAME, never) == entry
    assert cache.remembered("answer", lambda: "42") == "42"
    (entry / "program").write_text("damaged")
    for name in (NAME, "absent"):
        with pytest.raises(BuildError, match="Read-only file system; set CUFC_CACHE"):
            cache.entry(name, never)


def test_full_cache(private):
    with pytest.raises(BuildError, match=r"the cache in .*: No space left on device; set CUFC_"):
        cache.entry(NAME, lambda target: (fill(target), Path("/dev/full").write_text("more")))
    assert kinds_in(private) == []


@pytest.mark.parametrize("umask", [0, 0o277], ids=oct)
def test_new_cache_is_private(private, umask):
    before = os.umask(umask)
    try:
        cache_folder.trusted()
    finally:
        os.umask(before)
    made = (private, *private.parents[:2])
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o700}


def test_cache_of_others_is_not_trusted(private, monkeypatch):
    cache.entry(NAME, fill)
    for mode in (0o770, 0o707):
        private.chmod(mode)
        with pytest.raises(BuildError, match="other users can write to it; remove it"):
            cache.entry(NAME, never)
    private.chmod(0o700)
    with monkeypatch.context() as other_user:
        other_user.setattr(os, "geteuid", lambda: os.getuid() + 1)
        planted = private.rename(cache_folder.path())
        with pytest.raises(BuildError, match="another user owns it"):
            cache.entry(NAME, never)
    private.symlink_to(planted)
    with pytest.raises(BuildError, match="it is a link"):
        cache.entry(NAME, never)


def test_what_cufc_did_not_make_is_left_alone(folder, private, monkeypatch):
    monkeypatch.setenv("CUFC_CACHE_MB", "0")
    make("first")
    private.parent.chmod(0o775)
    theirs = [private.parent / NAME, private.parent / "a.lock", private / "notes"]
    for path in theirs:
        path.write_text("theirs")
    make("second")
    assert kinds_in(private) == ["second"]
    assert {path.read_text() for path in theirs} == {"theirs"}
    assert stat.S_IMODE(private.parent.stat().st_mode) == 0o775


def test_least_recently_used_entries_go_first(private, monkeypatch):
    monkeypatch.setenv("CUFC_CACHE_MB", "2")
    words = ["runtime", "a", "b", "c", "d"]
    make(*words)
    for age, word in enumerate(reversed(words), 1):
        entry = private / f"{word}-{'0' * 20}"
        os.utime(entry, (entry.stat().st_mtime - 3600 * age,) * 2)
    make("a")
    make("e", "f")
    assert kinds_in(private) == ["a", "d", "e", "f", "runtime"]
    assert len(list(private.glob("*.lock"))) == 5


def test_entry_in_use_is_kept(private, monkeypatch):
    monkeypatch.setenv("CUFC_CACHE_MB", "0")
    with start_making("held", "too") as user:
        assert user.stdout.readline() == b"\n"
        make("a")
        assert kinds_in(private) == ["a", "held", "too"]
    make("b")
    assert kinds_in(private) == ["b"]


def test_bad_size_and_no_home(monkeypatch):
    monkeypatch.setenv("CUFC_CACHE_MB", "2G")
    with pytest.raises(BuildError, match="CUFC_CACHE_MB is '2G'"):
        cache.entry(NAME, never)
    for name in ("CUFC_CACHE", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    with pytest.raises(BuildError, match="no home folder"):
        cache.entry(NAME, never)
