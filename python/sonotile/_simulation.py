"""A loaded medium, and the shots that run in it."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _arguments as argument
from sonotile import _core
from sonotile._errors import SonotileWarning
from sonotile._files import FilePath, write_k_wave_input
from sonotile._grid import Grid
from sonotile._hardware import communicator, hardware_options
from sonotile._medium import Medium
from sonotile._progress import ProgressBar
from sonotile._results import Result, SteadyField
from sonotile._sources import Source
from sonotile._transducers import place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Sources = Source | Sequence[Source]
_OUTPUTS = ("host", "device")


class Simulation:
    """A medium that is loaded once, and runs any number of shots. One thread at a time may use it.

    The hardware options are the command line's, and one that is not given takes its `SONOTILE_`
    variable. After an exception or Ctrl-C, the simulation still works.

    Args:
        grid: The `Grid`.
        medium: The `Medium`.
        dt: The time step, in seconds. `None` takes `cfl` times the smallest spacing over the
            largest speed, or less if that would be unstable.
        cfl: See `dt`. `None` takes 0.3, or in an elastic medium 0.1.
        c_ref: The speed at which the time step is exact. `None` takes the largest. In an elastic
            medium it only scales the PML.
        backend: `"auto"` takes a GPU if one is usable. `"gpu"` and `"cpu"` insist.
        gpus: `"all"`, or the numbers of the GPUs to use. `run` splits the grid among them.
        slabs: The slabs of each process, dealt round its GPUs.
        threads: CPU threads. `None` takes `OMP_NUM_THREADS`, or this process's share of the node.
        comm: An mpi4py communicator. Its ranks then make every call together, with the same
            arguments, and each gets every result.
        max_gpu_memory: The most to use of each GPU, as in `"1.5G"`.
        cpu_isa: As `--cpu_isa`.
        clusters: As `--clusters`.
        kernel_cache: A folder for compiled GPU kernels, or `"off"`.
        transport: As `--transport`.
        decomposition: `"exact"` or `"local"`.
        overlap: As `--overlap`.
        blocks: The parts of a local split along y and z, as in `(2, 4)`.
        send_early: As `--send_early`.
        contexts: As `--contexts`.
        output: The default of `run`'s `output`.
        progress: Whether to show a bar. `None` shows one on a terminal and in a notebook.
    """

    def __init__(
        self,
        grid: Grid,
        medium: Medium,
        dt: float | None = None,
        cfl: float | None = None,
        c_ref: float | None = None,
        backend: str = "auto",
        *,
        gpus: str | int | Sequence[int] | None = None,
        slabs: int | None = None,
        threads: int | None = None,
        comm: Any = None,
        max_gpu_memory: str | float | None = None,
        cpu_isa: str | None = None,
        clusters: str | None = None,
        kernel_cache: FilePath | None = None,
        transport: str | None = None,
        decomposition: str | None = None,
        overlap: int | None = None,
        blocks: str | Sequence[int] | None = None,
        send_early: str | None = None,
        contexts: str | None = None,
        output: str = "host",
        progress: bool | None = None,
    ) -> None:
        argument.instance("grid", grid, Grid)
        argument.instance("medium", medium, Medium)
        argument.choice("output", output, _OUTPUTS)
        handle = communicator(comm)
        hardware = hardware_options(
            backend=backend,
            gpus=gpus,
            slabs=slabs,
            threads=threads,
            max_gpu_memory=max_gpu_memory,
            cpu_isa=cpu_isa,
            clusters=clusters,
            kernel_cache=kernel_cache,
            transport=transport,
            decomposition=decomposition,
            overlap=overlap,
            blocks=blocks,
            send_early=send_early,
            contexts=contexts,
        )
        self._grid, self._medium, self._output = grid, medium, output
        self._is_first_rank = comm is None or comm.rank == 0
        self._progress = progress if self._is_first_rank else False
        self._open: _core.Simulation | None = _core.Simulation(
            grid._core,
            medium._core,
            None if dt is None else argument.real("dt", dt),
            None if cfl is None else argument.real("cfl", cfl),
            None if c_ref is None else argument.real("c_ref", c_ref),
            hardware,
            handle,
        )
        _warn(self._solver.warnings, stacklevel=3)

    @property
    def _solver(self) -> _core.Simulation:
        if self._open is None:
            raise ValueError("this Simulation has been closed")
        return self._open

    @property
    def grid(self) -> Grid:
        """The grid."""
        return self._grid

    @property
    def medium(self) -> Medium:
        """The medium."""
        return self._medium

    @property
    def dt(self) -> float:
        """The time step, in seconds."""
        return self._solver.dt

    @property
    def c_ref(self) -> float:
        """The speed at which the time step is exact."""
        return self._solver.c_ref

    @property
    def hardware(self) -> str:
        """What it runs on. For the CPU, this also says why no GPU is used."""
        return self._solver.hardware

    @property
    def shots_at_once(self) -> int:
        """How many shots `run_many` runs side by side, over all GPUs and ranks."""
        return self._solver.shots_at_once

    def run(
        self,
        sources: Sources,
        steps: int | None = None,
        duration: float | None = None,
        sensors: Any = None,
        record: str | Iterable[str] = ("p",),
        start: int = 0,
        *,
        frequency: float | None = None,
        harmonics: int = 1,
        output: str | None = None,
    ) -> Result:
        """Runs one shot from rest. Sample n is at n * dt.

        Args:
            sources: One source, or a list.
            steps: How many steps to make.
            duration: In place of `steps`: the samples then span 0 to this many seconds.
            sensors: An `Array`, or a boolean mask whose points count in the order of `np.argwhere`.
            record: The results. `"p"` and `"u"` are series at the sensors, and with `_rms`, `_max`
                or `_min` one value there. With `_max_all`, `_min_all` or `_final` they cover the
                grid. There are also `"u_non_staggered"`, `"p_amp"`, `"p_amp_all"`, `"I_avg"` and
                `"Q_term"`. An elastic medium lacks the last four, and has the stresses `"s"`,
                which take the same endings as `"p"`.
            start: The first step that is sampled.
            frequency: In Hz, for amplitudes, intensity and heating. With no `start`, those span the
                last four periods, and the wave must have settled.
            harmonics: How many multiples of the frequency get an amplitude and a phase.
            output: `"device"` leaves the results on the GPU, as `DeviceArray`s.
        """
        shot_of = self._shots(steps, duration, sensors, record, start, frequency, harmonics, output)
        shot = shot_of(sources)
        with ProgressBar(self._progress) as bar:
            return self._result(self._solver.run(shot, bar), shot)

    def run_many(
        self,
        shots: Iterable[Sources],
        steps: int | None = None,
        duration: float | None = None,
        sensors: Any = None,
        record: str | Iterable[str] = ("p",),
        start: int = 0,
        *,
        frequency: float | None = None,
        harmonics: int = 1,
        output: str | None = None,
    ) -> Iterator[Result]:
        """Yields what `run` gives for each of `shots`, in order.

        Each GPU or rank runs its own shots, and a small grid runs several at a time. The bits are
        those of `run` on one GPU or rank. With `slabs`, or a grid that one GPU cannot hold, every
        shot is split as in `run`.
        """
        if not isinstance(shots, Iterable):
            raise TypeError(f"shots must be a list of sources, not {type(shots).__name__}")
        shot_of = self._shots(steps, duration, sensors, record, start, frequency, harmonics, output)
        total = len(shots) * self._steps(steps, duration) if isinstance(shots, Sized) else None
        return self._run_in_rounds(map(shot_of, shots), total)

    def time_reversal(self, sensors: Any, data: Any, iterations: int = 0) -> NDArray[np.float32]:
        """Estimates the initial pressure, in Pa, from `data` of shape (sensors, samples).

        An `Array` plays the data back additively, and weights each element for the part of the
        surface that it stands for, so one closed ring in a lossless medium gives the true scale,
        and 0 outside it. A mask holds its points at the data. `iterations` of conjugate gradients
        then fit the estimate to the data, with two runs each. With absorption, or elements in
        several layers, the scale is true only after a few of them.
        """
        where, series = place("sensors", sensors), argument.field("data", data)
        count = argument.small_whole("iterations", iterations)
        with ProgressBar(self._progress) as bar:
            return np.asarray(self._solver.time_reversal(where, series, count, bar).to_numpy())

    def steady(
        self,
        sources: Sources,
        frequency: float,
        tolerance: float = 1e-3,
        max_periods: int | None = None,
        *,
        output: str | None = None,
    ) -> SteadyField:
        """Finds the field that sources of one frequency settle to, in a linear medium.

        It takes far fewer steps than `run`, has no error from the time step, and stops by itself.
        Points lighter than 10 kg/m³ are air, and reflect.

        Args:
            sources: One source, or a list. A signal is a complex number, or one for each element.
            frequency: In Hz.
            tolerance: Of the largest error in the field, over its peak.
            max_periods: With a limit, a field that has not settled comes with a warning. Without
                one, it raises `ConvergenceError` once the error has stopped falling.
            output: `"device"` leaves the results on the GPU, as `DeviceArray`s.
        """
        parts = [part for source in _listed(sources) for part in source._phasor_sources()]
        hertz = argument.real("frequency", frequency)
        with ProgressBar(self._progress, unit="period") as bar:
            field = self._solver.steady(
                parts,
                hertz,
                argument.real("tolerance", tolerance),
                None if max_periods is None else argument.whole("max_periods", max_periods),
                argument.choice("output", output or self._output, _OUTPUTS) == 1,
                bar,
            )
        _warn(field.warnings, stacklevel=3)
        return SteadyField(field, hertz, self._grid, self._medium)

    def focus(self, array: Any, target: Any, frequency: float) -> NDArray[np.complex64]:
        """Gives unit phasors that bring an array's elements into phase at `target`.

        They undo the phases that the elements hear in the steady state of a point source there.
        """
        where, position = place("array", array), argument.reals("target", target)
        with ProgressBar(self._progress, unit="period") as bar:
            phasors = self._solver.focus(
                where, position, argument.real("frequency", frequency), bar
            )
        return np.array(phasors, np.complex64)

    def save_input(
        self,
        path: FilePath,
        sources: Sources,
        steps: int | None = None,
        duration: float | None = None,
        sensors: Any = None,
        record: str | Iterable[str] | None = None,
        start: int = 0,
        *,
        frequency: float | None = None,
        harmonics: int = 1,
    ) -> list[str]:
        """Writes a shot as a k-Wave input file, and gives the flags that record its results.

        The file holds the padded grid, and a signal for every point of an `Array`. Its sensors must
        be a mask. `record` is `"p"` by default, or `"p_final"` without sensors. Sonotile's command
        line takes the medium's `alpha_mode` from the file, but k-Wave's binaries run `"full"`.
        """
        if record is None:
            record = "p_final" if sensors is None else "p"
        shot_of = self._shots(steps, duration, sensors, record, start, frequency, harmonics, None)
        return write_k_wave_input(path, self._solver, shot_of(sources), self._medium.alpha_mode)

    def plot(self, field: Any, name: str = "p", db: bool = False) -> "Figure":
        """Draws any array of the grid's shape, as `Result.plot` draws a field."""
        from sonotile._plot.results import draw_field

        values = argument.host_array("field", field)
        if values.shape != self._grid.shape:
            raise ValueError(f"field has the shape {values.shape}, not {self._grid.shape}")
        return draw_field(name, values, self._grid, self._medium, db)

    def close(self) -> None:
        """Frees the memory now. With `comm`, all ranks call it, before MPI is finalised."""
        self._open = None

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _steps(self, steps: int | None, duration: float | None) -> int:
        if (steps is None) == (duration is None):
            raise ValueError("give either steps or duration")
        if steps is None:
            return self._solver.steps_for(argument.real("duration", duration))
        return argument.whole("steps", steps)

    def _shots(
        self,
        steps: int | None,
        duration: float | None,
        sensors: Any,
        record: str | Iterable[str],
        start: int,
        frequency: float | None,
        harmonics: int,
        output: str | None,
    ) -> Callable[[Sources], _core.Shot]:
        """Gives a function that makes a shot with these settings."""
        settings: dict[str, Any] = {
            "steps": self._steps(steps, duration),
            "record": argument.names("record", record),
            "start": argument.whole("start", start),
            "harmonics": argument.small_whole("harmonics", harmonics),
            "on_device": argument.choice("output", output or self._output, _OUTPUTS) == 1,
        }
        if frequency is not None:
            settings["frequency"] = argument.real("frequency", frequency)
        where = None if sensors is None else place("sensors", sensors)

        def shot_of(sources: Sources) -> _core.Shot:
            shot = _core.Shot()
            for name, value in settings.items():
                setattr(shot, name, value)
            if where is not None:
                shot.set_sensors(where)
            for source in _listed(sources):
                source._add_to(shot, self._grid)
            return shot

        return shot_of

    def _run_in_rounds(self, shots: Iterator[_core.Shot], total: int | None) -> Iterator[Result]:
        """No shot runs while the caller has control, so the loop's body may call `run` too."""
        with ProgressBar(self._progress, total) as bar:
            while batch := list(itertools.islice(shots, self.shots_at_once)):
                done: list[_core.Result] = []
                failure = None
                try:
                    self._solver.run_many(batch, done.append, bar)
                except Exception as error:
                    failure = error
                while done:
                    yield self._result(done.pop(0), batch[0])
                if failure is not None:
                    raise failure
                bar.steps_before += len(batch) * batch[0].steps

    def _result(self, result: _core.Result, shot: _core.Shot) -> Result:
        _warn(result.warnings, stacklevel=4)
        times = np.arange(shot.start, shot.steps) * self.dt
        return Result(result, times, self._grid, self._medium)


def _listed(sources: Sources) -> list[Source]:
    listed = list(sources) if isinstance(sources, Iterable) else [sources]
    for source in listed:
        argument.instance("each of sources", source, Source)
    return listed


def _warn(messages: Iterable[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(message, SonotileWarning, stacklevel=stacklevel)
