function h5create(file, name, dimensions, option, type)
assert(strcmp(option, 'Datatype') && name(1) == '/');
h5call('create', file, name, type, num2str(fliplr(dimensions)));
end
