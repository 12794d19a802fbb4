function h5call(varargin)
% Has h5serve.py carry out one request. It is started once, since h5py is slow to import.
persistent requests replies
if isempty(requests)
    script = fullfile(fileparts(mfilename('fullpath')), 'h5serve.py');
    [requests, replies] = popen2(getenv('PYTHON'), {script}, true);
end
fprintf(requests, '%s\n', strjoin(varargin, char(9)));
fflush(requests);
assert(strcmp(fread(replies, [1 4], '*char'), 'done'));
end
