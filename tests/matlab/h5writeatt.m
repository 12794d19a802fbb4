function h5writeatt(file, location, name, text)
h5call('attribute', file, location, name, text);
end
