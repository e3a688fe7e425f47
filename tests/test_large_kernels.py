"""Large files are compiled in parts, and long bodies in pieces. Small limits keep these quick."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from unittest import mock

import pytest
from harness import TESTS, Folder, architecture_flags

from cufc.analysis import footprints
from cufc.backends import pieces
from cufc.backends.gpu import unrolling
from cufc.backends.gpu.cuda import print_cuda
from cufc.driver.cli.build import build
from cufc.driver.errors import BuildError
from cufc.driver.options import parse
from cufc.driver.pipeline import translate
from cufc.driver.tools import jobs
from cufc.driver.tools.device_code import prepared, print_cxx
from cufc.transforms import effort, parts

SOURCE = TESTS / "large" / "every_kind.cuf"


def compile_divided(folder, job_count):
    with (
        chdir(folder.path),
        mock.patch.dict(os.environ, CUFC_JOBS=str(job_count)),
        mock.patch.multiple(parts, _LEAST_TO_DIVIDE=1, _OF_A_PART=1, _MOST_PARTS=999),
        mock.patch.multiple(pieces, _LARGEST=140, _SMALLEST=4),
        mock.patch.object(effort, "_MOST_EFFORT", 30),
        mock.patch.object(unrolling, "_MOST_LEFT_ALONE", 0),
    ):
        build(parse(["-O2", "-acc", *architecture_flags(), "-c", str(SOURCE)]))
    return (folder.path / "every_kind.o").read_bytes()


@pytest.fixture(scope="module")
def divided(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("divided"))
    content = compile_divided(folder, job_count=4)
    return folder.build("-acc", "every_kind.o"), content


def test_parts_and_pieces_act_as_one(folder, device, divided):
    program, content = divided
    assert content.count(b".version 9.0") >= 3  # each part has its PTX
    assert re.search(rb"cufc_image_sm_\d+_general", content)
    assert b"_clE" in content  # in the names of pieces that were not inlined
    assert b"shared_copy_of" in content  # of a division and a root
    assert "PASS" in folder.output_of(program, device)


def test_fault_in_a_part_names_its_line(folder, divided):
    line = SOURCE.read_text().partition("! faults")[0].count("\n") + 1
    assert f"every_kind.cuf:{line}" in folder.call(divided[0], "far", CUFC_DEVICE="cpu").stderr


def test_object_does_not_depend_on_the_jobs(folder, divided):
    assert compile_divided(folder, job_count=1) == divided[1]


def code_of(folder, bodies):
    loop = "!$cuf kernel do <<<*, *>>>\ndo i = 1, n\n{}end do\n"
    loops = "".join(map(loop.format, bodies))
    folder.write("loops.cuf", f"subroutine s(a, n)\nreal, device :: a(n)\n{loops}end\n")
    return translate(folder.path / "loops.cuf", parse(["-O2"])).program.device


@pytest.mark.parametrize(("lines", "is_cut"), [(100, False), (600, True)])
def test_only_a_very_long_body_is_cut(folder, lines, is_cut):
    text = print_cuda(code_of(folder, ["a(i) = a(i)*a(i) + 1\n" * lines]), False)
    assert ("noinline" in text) == is_cut


@pytest.mark.parametrize(("loops", "times"), [(100, []), (160, [4]), (210, [2]), (410, [1])])
def test_the_more_loops_the_less_each_is_unrolled(folder, loops, times):
    body = "do k = 1, n; t = t + a(k); end do\n" * loops + "do k = 1, 3; t = t + a(k); end do\n"
    text = print_cuda(code_of(folder, [f"t = 0\n{body}a(i) = t\n"]), False)
    plain, general = (re.findall(r"unroll (\d)", each) for each in text.split("_General("))
    assert [*map(int, plain)] == times * loops
    assert general == ["1"] * len(plain)


def texts_of(source):
    options = parse(["-O2", "-acc"])
    program = prepared(translate(source, options).program, options)
    return print_cuda(program.device, False), print_cxx(program, [], options).text


def test_teams_and_barriers_are_cut_too():
    with mock.patch.multiple(pieces, _SMALLEST=4), mock.patch.object(effort, "_MOST_EFFORT", 30):
        for_gpu, for_cpu = texts_of(SOURCE)
    assert "shared_copy_of<cufc::team::total" in for_gpu
    assert "noinline" in re.search(r"void \w+_Worker\(.*?^}", for_cpu, re.M | re.S)[0]
    assert re.search(r"const auto Width.* tile\b.*noinline", for_cpu)


def test_long_stretch_after_a_barrier_is_cut(folder):
    body = "a(i) = a(i)*a(i) + 1\n" * 600
    start = "attributes(global) subroutine k(a)\nreal a(*)\ni = threadIdx%x\ncall syncthreads()\n"
    folder.write("k.cuf", f"{start}{body}end\n")
    for_cpu = texts_of(folder.path / "k.cuf")[1]
    assert for_cpu.count("noinline") > 4 and "omp simd" not in for_cpu


def test_proof_of_independence_grows_linearly(folder):
    def widenings(loops):
        body = "do k = 1, n; a(k, i) = a(k, i) + 1; end do\n" * loops
        text = f"subroutine s(a, n)\nreal a(n, n)\n!$acc kernels\ndo i = 1, n\n{body}end do\n"
        folder.write("s.f90", f"{text}!$acc end kernels\nend\n")
        with mock.patch.object(footprints, "widened", wraps=footprints.widened) as widened:
            translate(folder.path / "s.f90", parse(["-acc"]))
        return widened.call_count

    assert 0 < widenings(20) <= 2 * widenings(10)


def test_small_neighbours_stay_in_one_part(folder):
    code = code_of(folder, ["a(i) = 1\n", "a(i) = a(i) + 1\n", "a(i) = a(i)*a(i)\n" * 20])
    first, second, long = code.kernels
    with mock.patch.multiple(parts, _LEAST_TO_DIVIDE=400, _OF_A_PART=1, _LARGEST_JOINED=400):
        found = [part.kernels for part in parts.parts_of(code)]
    assert sorted(found, key=len) == [[long], [first, second]]
    assert [each.kernel for each in first.followers] == [second]


def test_jobs_keep_to_their_number(monkeypatch):
    monkeypatch.setenv("CUFC_JOBS", "2")
    running, counts = [], []

    def job(number):
        with jobs.turn():
            running.append(number)
            counts.append(len(running))
            time.sleep(0.005)
            running.remove(number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(job, range(12)))
    assert len(counts) == 12 and max(counts) <= 2


def test_number_of_jobs(monkeypatch):
    monkeypatch.delenv("CUFC_JOBS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setenv("MAKEFLAGS", "s -j3 --jobserver-auth=3,4")
    assert 1 <= jobs.most() <= 3
    monkeypatch.setenv("CUFC_JOBS", "5")
    assert jobs.most() == 5
    monkeypatch.setenv("CUFC_JOBS", "0")
    with pytest.raises(BuildError, match="CUFC_JOBS is '0'"):
        jobs.most()
