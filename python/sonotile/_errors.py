"""The package's exceptions and warnings."""


class DivergenceError(RuntimeError):
    """A run has blown up. The message gives the step and the likely cause."""


class ConvergenceError(RuntimeError):
    """A steady-state result was asked of a wave that has not settled."""


class SonotileWarning(UserWarning):
    """A result may not be what was meant."""


def type_of(kind: int) -> type[Exception]:
    """The exception for a `sonotile::ErrorKind`."""
    types = {1: ValueError, 2: MemoryError, 3: DivergenceError, 4: ConvergenceError}
    return types.get(kind, RuntimeError)
