"""Carries out the requests of h5call.m, which are lines of words between tabs."""

import sys

import h5py
import numpy as np

for line in sys.stdin:
    request, path, name, *words = line.rstrip("\n").split("\t")
    with h5py.File(path, "a") as file:
        if request == "attribute":
            file[name].attrs[words[0]] = words[1]
        else:
            dtype, shape = np.dtype(words[0]), tuple(map(int, words[1].split()))
            if request == "create":
                file.create_dataset(name, shape, dtype)
            else:
                assert (file[name].shape, file[name].dtype) == (shape, dtype)
                file[name][...] = np.fromfile(words[2], dtype).reshape(shape)
    print("done", end="", flush=True)
