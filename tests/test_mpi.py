"""Two ranks of Open MPI, with buffers in device memory."""

import shutil

import pytest
from harness import TESTS, Folder, architecture_flags, compiler_wrapper

pytestmark = pytest.mark.skipif(not shutil.which("mpif90"), reason="no Open MPI")
BUFFERS = TESTS / "mpi" / "buffers.cuf"


def build(folder, *arguments):
    command = ["mpif90", *architecture_flags(), *arguments, "-o", "program"]
    done = folder.call(*command, OMPI_FC=compiler_wrapper(folder))
    assert done.returncode == 0, done.stderr
    return folder.path / "program"


def run(folder, device, guard, *command):
    """A guarded CPU device hides its memory from MPI, as a GPU does from one not CUDA-aware."""
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    return folder.call(*launcher, "-n", "2", *command, CUFC_DEVICE=device, CUFC_GUARD=guard)


@pytest.fixture(scope="module")
def buffers(tmp_path_factory):
    return build(Folder(tmp_path_factory.mktemp("mpi")), BUFFERS)


def test_halo_example(folder, device):
    program = build(folder, "-O2", TESTS.parent / "examples" / "halo.cuf")
    for guard in (0, 1):
        done = run(folder, device, guard, program)
        assert (done.returncode, done.stdout) == (0, "PASS on 2 ranks\n"), done.stderr


@pytest.mark.parametrize("binding", ["module", "header"])
def test_device_buffers(folder, device, buffers, binding):
    program = buffers if binding == "module" else build(folder, "-DHEADER", "-O2", BUFFERS)
    for guard in (0, 1):
        done = run(folder, device, guard, program)
        assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr


@pytest.mark.parametrize(
    ("which", "message"),
    [("persist", "mpi_send_init cannot take device data"), ("overrun", "the count of this MPI")],
)
def test_what_cannot_be_staged_is_named(folder, buffers, which, message):
    lines = enumerate(BUFFERS.read_text().splitlines(), 1)
    line = next(number for number, text in lines if text.endswith(f"! {which}"))
    done = run(folder, "cpu", 1, buffers, which)
    assert done.returncode and f"buffers.cuf:{line}: error: {message}" in done.stderr


def test_sanitizer_sees_a_buffer_sent_too_early(folder):
    done = run(folder, "cpu", 0, build(folder, "--sanitize", BUFFERS))
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr
    source = """use cudafor
use mpi
real, pinned, allocatable :: halo(:)
real, device :: halo_d(4)
call mpi_init(i)
allocate(halo(4))
halo_d = 1
i = cudaMemcpyAsync(halo, halo_d, 4, 0)
call mpi_bcast(halo, 4, mpi_real, 0, mpi_comm_world, i)
call mpi_finalize(i)
end"""
    done = run(folder, "cpu", 0, build(folder, "--sanitize", folder.write("early.cuf", source)))
    assert done.returncode and "early.cuf:9: error: the host" in done.stderr
    assert "halo(1) too early" in done.stderr
