function result = sonotileDiffusion(kgrid, medium, source, sensor, protocol, varargin)
%SONOTILEDIFFUSION Temperature and thermal dose, as kWaveDiffusion gives them, from Sonotile.
%
%   result = sonotileDiffusion(kgrid, medium, source, sensor, protocol, 'Name', value, ...)
%
%   The first four arguments are those of kWaveDiffusion, in 2D or 3D. sensor may be []. source.Q may
%   also be a cell array with a map for each focus, and source.cem43 is the dose at the start.
%
%   protocol has a value for each segment, or one for all. A segment is one call of takeTimeStep:
%     steps, dt   how many steps, and their length in seconds
%     Q_scale     what multiplies source.Q; 0 lets the tissue cool
%     Q_index     optional: which of the maps in source.Q
%     repeats     optional: rows [first last count], which run those segments count times in all
%
%   result has T, T_max, cem43, lesion_map and lesion_size, and with a sensor, sensor_data.
%
%   Options:
%     'Jumps'           true jumps over long trains of pulses, to within 0.1% of the rise
%     'Flags'           a cell array of further words for the command, such as {'--gpus', 'all'}
%     'BinaryPath'      the folder of the sonotile command; by default this installation's
%     'DataPath'        where the two temporary files go; by default tempdir
%     'DisplayUpdates'  false hides the log
%   kWaveDiffusion's options for plots, movies and casts are accepted, and have no effect.
%
%   A run that stops at a checkpoint raises the error sonotile:stopped. The same call then goes on.

options = readOptions(varargin);
if kgrid.dim < 2
    error('sonotile:input', 'kgrid has one dimension; it must have two or three.');
end
stem = tempname(options.datapath);
[input, output] = deal([stem '_input.h5'], [stem '_output.h5']);
cleanup = onCleanup(@() deleteFiles({input, output}));

writeDatasets(input, gridDatasets(kgrid));
writeDatasets(input, mediumDatasets(medium));
writeDatasets(input, sourceDatasets(source));
writeDatasets(input, protocolDatasets(protocol));
flags = [{'--T_final', '--T_max', '--cem43', '--lesion'}, options.flags(:)'];
if ~isempty(sensor)
    if ~isequal(size(sensor.mask), [kgrid.Nx, kgrid.Ny, kgrid.Nz(kgrid.Nz > 1)])
        error('sonotile:input', 'sensor.mask must be a binary matrix of the size of the grid.');
    end
    writeDatasets(input, struct('sensor_mask_index', find(sensor.mask(:))));
    flags{end + 1} = '--T_raw';
end
if options.jumps
    flags{end + 1} = '--jumps';
end
h5writeatt(input, '/', 'file_type', 'input');
h5writeatt(input, '/', 'major_version', '1');
h5writeatt(input, '/', 'minor_version', '2');

runCommand([{fullfile(options.binarypath, 'sonotile'), 'heat', '-i', input, '-o', output}, flags], ...
           options.displayupdates);

[done, steps] = deal(h5read(output, '/t_index'), h5read(output, '/Nt'));
if done < steps
    error('sonotile:stopped', ['The run stopped at a checkpoint, after %d of %d steps. ' ...
          'Call it again with the same arguments to go on.'], done, steps);
end
result.T = h5read(output, '/T_final');
for name = {'T_max', 'cem43', 'lesion_map', 'lesion_size'}
    result.(name{1}) = h5read(output, ['/' name{1}]);
end
result.lesion_map = logical(result.lesion_map);
if ~isempty(sensor)
    result.sensor_data = h5read(output, '/T');
end
end

function options = readOptions(pairs)
% A wheel has its commands one folder up, and an installation three. Otherwise they are on the PATH.
here = fileparts(mfilename('fullpath'));
folders = {fullfile(here, '..', 'bin'), fullfile(here, '..', '..', '..', 'bin')};
folders = [folders(cellfun(@(f) isfile(fullfile(f, 'sonotile')), folders)), {''}];
options = struct('jumps', false, 'flags', {{}}, 'binarypath', folders{1}, 'datapath', tempdir, ...
                 'displayupdates', true);
if mod(numel(pairs), 2) ~= 0
    error('sonotile:input', 'Options come in pairs of a name and a value.');
end
ignored = {'plotfreq', 'plotscale', 'plotsim', 'movieargs', 'moviename', 'movieprofile', ...
           'recordmovie', 'datacast'};
for i = 1:2:numel(pairs)
    name = lower(char(pairs{i}));
    if isfield(options, name)
        options.(name) = pairs{i + 1};
    elseif ~ismember(name, ignored)
        error('sonotile:input', 'There is no option ''%s''.', char(pairs{i}));
    end
end
options.flags = cellfun(@(word) char(num2str(word)), options.flags, 'UniformOutput', false);
[options.binarypath, options.datapath] = deal(char(options.binarypath), char(options.datapath));
if ~isfolder(options.datapath)
    error('sonotile:input', 'DataPath is ''%s'', which is not a folder.', options.datapath);
end
end

function data = gridDatasets(kgrid)
data = struct('Nx', kgrid.Nx, 'Ny', kgrid.Ny, 'Nz', max(kgrid.Nz, 1), 'dx', kgrid.dx, 'dy', kgrid.dy);
if kgrid.dim == 3
    data.dz = kgrid.dz;
end
end

function data = mediumDatasets(medium)
acoustic = {'sound_speed', 'sound_speed_ref', 'alpha_coeff', 'alpha_power', 'alpha_mode', 'BonA'};
data = rmfield(medium, acoustic(isfield(medium, acoustic)));
blood = {'blood_density', 'blood_specific_heat', 'blood_perfusion_rate'};
requireKnown('medium', data, [{'thermal_conductivity', 'diffusion_coeff', 'density', 'specific_heat', ...
    'perfusion_coeff', 'blood_ambient_temperature', 'diffusion_coeff_ref', 'perfusion_coeff_ref', ...
    'boundary_condition'}, blood]);
if isfield(data, 'boundary_condition')
    data.boundary_condition = choice('medium.boundary_condition', data.boundary_condition, ...
                                     {'periodic', 'insulating', 'conducting'}) - 1;
end
data = withReference(data, 'diffusion_coeff', {'thermal_conductivity'});
data = withReference(data, 'perfusion_coeff', blood);
end

function data = withReference(data, name, factors)
% Turns 'min', 'mean' or 'max' into a number. The coefficient is either given, or is the product of
% some factors over the heat capacity.
reference = [name '_ref'];
if ~isfield(data, reference) || isnumeric(data.(reference))
    return
end
statistics = {@min, @mean, @max};
statistic = statistics{choice(['medium.' reference], data.(reference), {'min', 'mean', 'max'})};
values = 0;
if isfield(data, name)
    values = data.(name);
elseif all(isfield(data, [factors, {'density', 'specific_heat'}]))
    values = 1 ./ (double(data.density) .* double(data.specific_heat));
    for factor = factors
        values = values .* double(data.(factor{1}));
    end
end
data.(reference) = statistic(double(values(:)));
end

function data = sourceDatasets(source)
requireKnown('source', source, {'T0', 'Q', 'cem43'});
data = struct();
if isfield(source, 'T0')
    data.T0 = source.T0;
end
if isfield(source, 'cem43')
    data.cem43_initial = source.cem43;
end
if isfield(source, 'Q') && iscell(source.Q)
    data.Q = source.Q{1};
    for i = 2:numel(source.Q)
        data.(sprintf('Q_%d', i)) = source.Q{i};
    end
elseif isfield(source, 'Q')
    data.Q = source.Q;
end
end

function data = protocolDatasets(protocol)
requireKnown('protocol', protocol, {'steps', 'dt', 'Q_scale', 'Q_index', 'repeats'});
lists = setdiff(fieldnames(protocol)', {'repeats'});
segments = max(cellfun(@(name) numel(protocol.(name)), lists));
for name = lists
    if isscalar(protocol.(name{1}))
        protocol.(name{1}) = repmat(protocol.(name{1}), 1, segments);
    end
end
data = struct();
for name = fieldnames(protocol)'
    % HDF5 reverses MATLAB's order of dimensions, and the rows of repeats must stay rows.
    data.(['segment_' name{1}]) = protocol.(name{1}).';
end
end

function writeDatasets(file, data)
% Counts stay double, which holds them exactly and lets the solver refuse a fraction.
for name = fieldnames(data)'
    values = data.(name{1});
    if isa(values, 'gpuArray')
        values = gather(values);
    end
    if ~(isnumeric(values) || islogical(values)) || ~isreal(values)
        error('sonotile:input', '%s must hold real numbers.', name{1});
    end
    if isempty(values)
        continue
    end
    type = 'single';
    if ~isempty(regexp(name{1}, '^N.$|_steps$|_index$|_repeats$', 'once'))
        type = 'double';
    end
    h5create(file, ['/' name{1}], size(values), 'Datatype', type);
    h5write(file, ['/' name{1}], cast(full(values), type));
end
end

function runCommand(words, shown)
% Within single quotes, the shell takes every other character as it is.
mark = char(39);
quote = @(word) [mark strrep(word, mark, [mark '\' mark mark]) mark];
command = strjoin(cellfun(quote, words, 'UniformOutput', false), ' ');
if exist('OCTAVE_VERSION', 'builtin')
    [status, text] = system([command ' 2>&1']);
    fprintf('%s', text(1:end * shown));
elseif shown
    [status, text] = system(command, '-echo');
else
    [status, text] = system(command);
end
if status ~= 0
    lines = strsplit(strtrim(text), newline);
    error('sonotile:run', '%s', lines{end});
end
end

function number = choice(name, word, words)
number = find(strcmp(word, words));
if ~isscalar(number)
    error('sonotile:input', '%s must be one of %s.', name, strjoin(words, ', '));
end
end

function requireKnown(name, value, known)
unknown = setdiff(fieldnames(value), known);
if ~isempty(unknown)
    error('sonotile:input', '%s.%s is not known; the names are %s.', name, unknown{1}, ...
          strjoin(known, ', '));
end
end

function deleteFiles(files)
for file = files(cellfun(@isfile, files))
    delete(file{1});
end
end
