"""Files on failing disks and on network file systems, which preloaded C functions imitate."""

import subprocess
from collections import defaultdict

import numpy as np
import pytest

from kwave_file import cuboid_sensor, initial_pressure, problem, read_datasets, write_input
from legs import ENDLESS, assert_same_bits, started, unfinished, wait_until
from small_problem import names_in
from split import on_ranks, speckled

PRELUDE = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
"""
# A write goes ahead if allow_write says so.
GUARDED_WRITES = """
ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  return allow_write(file, bytes, offset) ? syscall(SYS_pwrite64, file, data, bytes, offset) : -1;
}
ssize_t pwrite64(int, const void*, size_t, off_t) __attribute__((alias("pwrite")));
"""
FAILING_FLUSH = "int fsync(int file) { errno = EIO; return -1; }"
MANDATORY_LOCKS = """
static int allow_write(int file, size_t bytes, off_t offset) {
  struct flock range = {.l_type = F_WRLCK, .l_start = offset, .l_len = bytes};
  if (fcntl(file, F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return 1;
  errno = EACCES;
  return 0;
}
"""
NO_LOCKS = """
int flock(int file, int operation) { errno = ENOSYS; return -1; }
int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  if (command != F_OFD_SETLK) return syscall(SYS_fcntl, file, command, va_arg(rest, long));
  errno = ENOSYS;
  return -1;
}
"""
LOGGED_WRITES = r"""
static int allow_write(int file, size_t bytes, off_t offset) {
  char link[64], path[4096] = "";
  sprintf(link, "/proc/self/fd/%d", file);
  readlink(link, path, sizeof path - 1);
  int log = open(getenv("WRITE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(log, "%d %ld %zu %s\n", getpid(), offset, bytes, path);
  return close(log) == 0;
}
"""
# The first compressed chunks take 4 s in all, and so does the first flush.
SLOW_DISK = """
static int chunks, flushes;
static int allow_write(int file, size_t bytes, off_t offset) {
  if (bytes > 500000 && ++chunks <= 20) usleep(200000);
  return 1;
}
int fsync(int file) { return ++flushes == 1 ? sleep(4) : 0; }
"""


@pytest.fixture
def preloading(sonotile, tmp_path_factory):
    def build(code):
        library = tmp_path_factory.mktemp("disk") / "disk.so"
        command = ["cc", "-w", "-shared", "-fPIC", "-xc", "-", "-o", library]
        subprocess.run(command, input=PRELUDE + code, text=True, check=True)
        sanitizer = sonotile.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return sonotile.on("cpu").with_env(
            LD_PRELOAD=library, ASAN_OPTIONS=sanitizer, LSAN_OPTIONS="detect_leaks=0"
        )

    return build


def in_legs(folder):
    return "--checkpoint_file", folder / "saved", "--checkpoint_timesteps", 5


@pytest.mark.parametrize("legs", [False, True])
def test_a_file_that_cannot_be_flushed_does_not_appear(preloading, legs, tmp_path):
    source, flags = write_input(tmp_path / "in.h5", problem((8, 8))), in_legs(tmp_path) * legs
    error = preloading(FAILING_FLUSH).refuse(source, tmp_path / "out.h5", *flags)
    assert "Input/output error" in error
    assert names_in(tmp_path) == ["in.h5"]


def test_files_are_written_where_locks_are_mandatory_as_on_smb(preloading, tmp_path):
    solver = preloading(MANDATORY_LOCKS + GUARDED_WRITES)
    source, output = write_input(tmp_path / "in.h5", speckled()), tmp_path / "out.h5"
    for _ in range(2):
        solver.solve(source, output, "--p_final", *in_legs(tmp_path))
    assert read_datasets(output)["p_final"].all()


def test_without_locks_a_live_run_still_keeps_others_out(preloading, tmp_path):
    solver = preloading(NO_LOCKS)
    source, output = write_input(tmp_path / "in.h5", problem((8, 8))), tmp_path / "out.h5"
    with started(solver, "-i", source, "-o", output, *ENDLESS, "-t", 1) as first:
        (partial,) = wait_until(lambda: unfinished(output), first)
        assert "another run is using it" in solver.refuse(source, output)
        assert partial.exists()
    solver.solve(source, output)
    assert names_in(tmp_path) == ["in.h5", "out.h5"]


@pytest.mark.parametrize("size", [(40, 30, 22), (70, 66, 50)])
def test_each_block_of_a_file_has_one_writer_as_nfs_needs(preloading, sonotile, size, tmp_path):
    data = speckled(size) | cuboid_sensor([[2, 1, 1, 39, 28, 22], [1, 1, 3, 3, 9, 20]])
    source, output = write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    logged = preloading(LOGGED_WRITES + GUARDED_WRITES).with_env(WRITE_LOG=tmp_path / "log")
    flags = ("--p_final", "--u_max_all", "--p_rms", "-p", "-t", 1)
    for _ in range(2):
        on_ranks(logged, 3).solve(source, output, *flags, *in_legs(tmp_path))
    whole = sonotile.on("cpu").solve(source, tmp_path / "whole.h5", *flags, "--slabs", 3)
    assert_same_bits(output, whole)

    writers = defaultdict(set)
    for line in (tmp_path / "log").read_text().splitlines():
        process, offset, length, path = line.split(maxsplit=3)
        if path.endswith(".sonotile-partial"):
            for block in range(int(offset) >> 16, (int(offset) + int(length) + 0xFFFF) >> 16):
                writers[path, block].add(process)
    assert max(map(len, writers.values())) == 1
    # Each leg has three processes, and large slabs are still written by their own.
    assert len(set.union(*writers.values())) == 6 or size[2] < 50


def test_ranks_wait_while_rank_0_compresses_and_flushes(preloading, tmp_path):
    field = np.random.default_rng(1).random((128, 256, 256), "f4")
    data = problem(field.shape[::-1], steps=1) | initial_pressure(field)
    source, output = write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    solver = on_ranks(preloading(SLOW_DISK + GUARDED_WRITES).with_env(FERRY_TIMEOUT=3.5), 2)
    solver.solve(source, output, "--p_final", "-c", 1, "-t", 1)
    np.testing.assert_allclose(read_datasets(output)["p_final"], field, atol=1e-5)
