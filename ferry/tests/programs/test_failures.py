import pytest


@pytest.mark.parametrize(
    ("way", "cause"),
    [("throw", "the disk is full"), ("all-throw", "the disk is full"), ("stall", "waited 1 s")],
)
def test_an_error_ends_every_rank_with_one_message(run, built, mpirun, way, cause):
    result = run(mpirun, "-n", 3, built("FAILING_RANK"), way, check=False)
    messages = [line for line in result.stderr.splitlines() if line.startswith("stopped: ")]
    assert result.returncode != 0
    assert len(messages) == 1, result.stderr
    assert cause in messages[0]


def test_a_dead_rank_does_not_hang_the_job(run, built, mpirun):
    assert run(mpirun, "-n", 3, built("FAILING_RANK"), "die", check=False).returncode != 0


def test_the_same_job_ends_well_when_nothing_fails(run, built, mpirun):
    run(mpirun, "-n", 3, built("FAILING_RANK"))


def test_time_for_which_the_job_is_suspended_is_not_waiting(run, built):
    run(built("OPENMPI"), "-n", 2, built("FAILING_RANK"), "suspend")


def test_streams_that_wait_for_a_stalled_rank_are_let_go(run, built):
    result = run(built("OPENMPI"), "-n", 2, built("FAILING_RANK"), "stall", "gpus", check=False)
    assert "stopped: rank 0 waited 1 s" in result.stderr
