function values = h5read(file, name)
datasets = load('-hdf5', file, name(2:end));
values = single(datasets.(name(2:end)));
end
