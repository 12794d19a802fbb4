"""What makes a wave. Each source copies its arrays."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonotile import _arguments as argument
from sonotile import _core
from sonotile._grid import Grid
from sonotile._transducers import place

_MODES = ("additive", "additive-no-correction", "dirichlet")


def _playback(delays: ArrayLike | None, weights: ArrayLike | None, mode: str) -> _core.Playback:
    return _core.Playback(
        np.empty(0) if delays is None else argument.real_list("delays", delays),
        np.empty(0) if weights is None else argument.real_list("weights", weights),
        argument.choice("mode", mode, _MODES),
    )


class _Signal:
    """A copy of a signal. A shot takes it as samples, and a steady state as phasors."""

    def __init__(self, name: str, values: Any) -> None:
        self._name = name
        if not hasattr(values, "dtype"):
            # What is no array at all is refused by name below.
            with contextlib.suppress(ValueError):
                values = np.asarray(values) if np.iscomplexobj(values) else values
        is_complex = "complex" in str(getattr(values, "dtype", ""))
        self._real = argument.field(name, values.real if is_complex else values)
        # The product resolves PyTorch's lazy negation, which DLPack cannot carry.
        self._imaginary = argument.field(name, values.imag * 1) if is_complex else None

    def samples(self) -> _core.Field:
        if self._imaginary is not None:
            raise TypeError(f"{self._name} must hold real numbers; only steady takes complex ones")
        return self._real

    def phasors(self) -> NDArray[np.complex128]:
        values = np.array(self._real.to_numpy(), np.complex128)
        if values.ndim > 1 and values.size != values.shape[0]:
            raise ValueError(
                f"{self._name} has the shape {values.shape}; steady takes one complex number, "
                "or one for each element"
            )
        if self._imaginary is not None:
            values.imag = self._imaginary.to_numpy()
        return values.ravel()


def _signals(**given: Any) -> list[_Signal | None]:
    return [None if values is None else _Signal(name, values) for name, values in given.items()]


class Source:
    """A `PressureSource`, a `VelocitySource`, a `StressSource` or an `InitialPressure`."""

    def _add_to(self, shot: _core.Shot, grid: Grid) -> None:
        raise NotImplementedError

    def _phasor_sources(self) -> list[_core.PhasorSource]:
        raise ValueError(
            f"sources has one of the type {type(self).__name__}, which has no steady state"
        )


class PressureSource(Source):
    """Elements or grid points that are driven with a pressure.

    A flat additive source sends its signal to each side. As in k-Wave, it acts half a step early in
    `run`.

    Args:
        where: An `Array`, or a boolean mask whose points count in the order of `np.argwhere`.
        signal: In Pa, of shape (steps,) or (elements, steps). It is 0 after its end. For
            `steady` it is a complex number, or one for each element.
        delays: In seconds, one for each element. They are not rounded to steps.
        weights: A factor for each element.
        mode: `"additive"`; `"additive-no-correction"`, without k-Wave's correction for the length
            of a step; or `"dirichlet"`, which holds a mask's points until the signal ends.
    """

    def __init__(
        self,
        where: Any,
        signal: Any,
        delays: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        mode: str = "additive",
    ) -> None:
        self._place = place("where", where)
        self._signal = _Signal("signal", signal)
        self._playback = _playback(delays, weights, mode)

    def _add_to(self, shot: _core.Shot, grid: Grid) -> None:
        shot.add_pressure(self._place, self._signal.samples(), self._playback)

    def _phasor_sources(self) -> list[_core.PhasorSource]:
        return [_core.PhasorSource(self._place, self._signal.phasors(), self._playback, None)]


class VelocitySource(Source):
    """Elements or grid points that are driven with a velocity.

    `ux`, `uy` and `uz` are signals in m/s, and the rest is as for a `PressureSource`. An `Array`
    acts at its own position. A mask acts half a cell further along each component, and both
    act a step early in `run`, as in k-Wave.
    """

    def __init__(
        self,
        where: Any,
        ux: Any = None,
        uy: Any = None,
        uz: Any = None,
        delays: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        mode: str = "additive",
    ) -> None:
        self._place = place("where", where)
        self._signals = _signals(ux=ux, uy=uy, uz=uz)
        if not any(self._signals):
            raise ValueError("a VelocitySource needs ux, uy or uz")
        self._playback = _playback(delays, weights, mode)

    def _add_to(self, shot: _core.Shot, grid: Grid) -> None:
        samples = [signal.samples() if signal else None for signal in self._signals]
        shot.add_velocity(self._place, samples, self._playback)

    def _phasor_sources(self) -> list[_core.PhasorSource]:
        return [
            _core.PhasorSource(self._place, signal.phasors(), self._playback, axis)
            for axis, signal in enumerate(self._signals)
            if signal
        ]


class StressSource(Source):
    """Elements or grid points of an [elastic](elastic.md) medium that are driven with stresses.

    The signals are in Pa, with tension positive, and the rest is as for a `PressureSource`. On a
    mask, a shear stress acts half a cell further along both of its axes.
    """

    def __init__(
        self,
        where: Any,
        sxx: Any = None,
        syy: Any = None,
        szz: Any = None,
        sxy: Any = None,
        sxz: Any = None,
        syz: Any = None,
        delays: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        mode: str = "additive",
    ) -> None:
        self._place = place("where", where)
        self._signals = _signals(sxx=sxx, syy=syy, szz=szz, sxy=sxy, sxz=sxz, syz=syz)
        if not any(self._signals):
            raise ValueError("a StressSource needs sxx, syy, szz, sxy, sxz or syz")
        self._playback = _playback(delays, weights, mode)

    def _add_to(self, shot: _core.Shot, grid: Grid) -> None:
        samples = [signal.samples() if signal else None for signal in self._signals]
        shot.add_stress(self._place, samples, self._playback)


class InitialPressure(Source):
    """The pressure at time 0, in a medium at rest. In a fluid it erases other sources' step 0.

    Args:
        field: In Pa, of the grid's shape.
        smooth: Filters it with k-Wave's Blackman window, and restores its peak. That keeps sharp
            edges from ringing.
    """

    def __init__(self, field: Any, smooth: bool = False) -> None:
        self._field = argument.field("field", field)
        self._smooth = smooth

    def _add_to(self, shot: _core.Shot, grid: Grid) -> None:
        field = self._field
        if self._smooth and tuple(field.shape) == grid.shape:
            values = np.asarray(field.to_numpy())
            if np.isfinite(values).all() and values.any():
                field = argument.field("field", _smoothed(values, grid))
        shot.add_initial_pressure(field)


def _smoothed(values: NDArray[np.float32], grid: Grid) -> NDArray[np.float64]:
    """On the padded grid, so that nothing comes round from the far side."""
    padded = np.zeros(grid.padded_shape)
    padded[grid.interior] = values
    if grid.axisymmetric:
        padded = np.concatenate([padded, 0 * padded[:, :1], padded[:, :0:-1]], axis=1)
    # Each axis's wavenumber as a share of its largest.
    shares = [np.fft.fftfreq(n) * n / max(1, n // 2) for n in padded.shape]
    shares[-1] = shares[-1][: padded.shape[-1] // 2 + 1]
    # As in k-Wave, the window is sampled along the longest axis, and turned about its centre.
    half = max(1, max(padded.shape) // 2)
    radius = half * np.sqrt(sum(share**2 for share in np.ix_(*shares)))
    window = np.interp(radius, np.arange(half + 1), np.blackman(2 * half + 1)[half:])
    axes = range(grid.ndim)
    smooth = np.fft.irfftn(np.fft.rfftn(padded) * window, padded.shape, axes)
    smooth = smooth[tuple(map(slice, grid.padded_shape))]
    return np.asarray(smooth * (np.abs(values).max() / np.abs(smooth).max()))
