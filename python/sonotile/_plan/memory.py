"""Refuses arrays that the host cannot hold, before they are made."""

import math
import os
import resource


def require_memory(what: str, shape: tuple[int, ...], bytes_a_point: float, remedy: str) -> None:
    """The solver counts its own arrays later, against what is free on the host or the GPU."""
    need = bytes_a_point * math.prod(shape)
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY:
        total = min(total, limit)
    if need > total:
        raise MemoryError(
            f"{what} is too large: {' × '.join(map(str, shape))} points need at least "
            f"{need / 1e9:,.1f} GB of memory, and this host has {total / 1e9:.1f} GB; {remedy}"
        )
