"""A file takes its name only once the disk has it."""

import subprocess

import pytest

from kwave_file import problem, write_input
from small_problem import names_in

FAILING_FLUSH = """
#include <errno.h>
int fsync(int descriptor) { errno = EIO; return -1; }
"""


@pytest.fixture(scope="module")
def failing_disk(sonotile, tmp_path_factory):
    library = tmp_path_factory.mktemp("disk") / "failing.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=FAILING_FLUSH, text=True, check=True)
    sanitizer = sonotile.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return sonotile.on("cpu").with_env(LD_PRELOAD=library, ASAN_OPTIONS=sanitizer)


@pytest.mark.parametrize("legs", [False, True])
def test_a_file_that_cannot_be_flushed_does_not_appear(failing_disk, legs, tmp_path):
    source = write_input(tmp_path / "in.h5", problem((8, 8)))
    flags = ("--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", 2) if legs else ()
    assert "Input/output error" in failing_disk.refuse(source, tmp_path / "out.h5", *flags)
    assert names_in(tmp_path) == ["in.h5"]
