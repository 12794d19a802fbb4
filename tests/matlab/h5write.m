function h5write(file, name, values)
raw = tempname();
stream = fopen(raw, 'w');
fwrite(stream, values, class(values));
fclose(stream);
h5call('write', file, name, class(values), num2str(fliplr(size(values))), raw);
delete(raw);
end
