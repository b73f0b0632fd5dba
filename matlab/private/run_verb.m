function result = run_verb(verb, inputs, pairs, own_options)
%RUN_VERB Run a verb of the program in a temporary folder, and read its result.
%   INPUTS has a row for each of the verb's arguments: a name and a value.

options = parse(pairs, [own_options, {'Mask', 'Missing', 'Var', 'Reshape', 'Seed', 'Threads', 'Tol', ...
    'MaxIterations', 'Report', 'Parts', 'Program'}]);
folder = tempname();
[made, reason] = mkdir(folder);
if ~made
    error('tensift:error', 'tensift: cannot make the temporary folder %s: %s', folder, reason);
end
cleanup = onCleanup(@() remove(folder));
if ~ispc()
    run_program({'chmod', '700', folder}, folder); % other users share the temporary folder
end

program = getenv('TENSIFT');
if isfield(options, 'Program')
    program = file_name(options.Program, 'Program');
elseif isempty(program)
    program = 'tensift';
end
outputs = {'output', 'scores', 'coefficients'};
if ~isfield(options, 'Parts') || options.Parts
    outputs = [outputs, {'low', 'sparse'}];
end

words = {program, verb, '--json'};
for name = outputs
    words{end + 1} = ['--' name{1} '=' folder filesep name{1} '.mat']; %#ok<AGROW>
end
for name = reshape(setdiff(fieldnames(options), {'Program', 'Parts'}), 1, [])
    flag = lower(regexprep(name{1}, '([a-z])([A-Z])', '$1-$2'));
    words{end + 1} = ['--' flag '=' flag_value(name{1}, options.(name{1}), folder)]; %#ok<AGROW>
end
words{end + 1} = '--';
for i = 1:size(inputs, 1)
    words{end + 1} = as_file(inputs{i, 2}, inputs{i, 1}, folder); %#ok<AGROW>
end

[status, summary, complaint] = run_program(words, folder);
failed_verdict = 3;
if status ~= 0 && status ~= failed_verdict
    raise(status, strtrim(strrep(complaint, [folder filesep], '')), program);
end
result = read_result(jsondecode(summary), folder, outputs);
result.reason = say_base(result.reason);
if status == failed_verdict
    warning('tensift:failed', 'tensift: the fit failed. %s', result.reason);
end
end

function options = parse(pairs, names)
options = struct();
if mod(numel(pairs), 2) ~= 0 || ~all(cellfun(@is_text, pairs(1:2:end)))
    error('tensift:usage', 'tensift: options come in pairs of a name and a value');
end
for i = 1:2:numel(pairs)
    name = names(strcmpi(char(pairs{i}), names));
    if isempty(name)
        error('tensift:usage', 'tensift: unknown option %s: use one of %s', char(pairs{i}), strjoin(names, ', '));
    end
    if ~isempty(pairs{i + 1})
        options.(name{1}) = pairs{i + 1};
    end
end
end

function text = flag_value(name, value, folder)
if strcmp(name, 'Mask')
    text = as_file(value, name, folder);
elseif strcmp(name, 'Report')
    text = file_name(value, name);
elseif any(strcmp(name, {'MergeAxes', 'SampleAxis'}))
    if ~isnumeric(value) || any(value(:) < 1)
        error('tensift:usage', 'tensift: %s takes numbers of axes, which count from 1', name);
    end
    text = numbers(value - 1);
elseif is_text(value)
    text = char(value);
elseif ~(isnumeric(value) || islogical(value)) || ~isreal(value)
    error('tensift:usage', 'tensift: %s takes text or real numbers', name);
elseif strcmp(name, 'Rank')
    text = strrep(numbers(value), 'Inf', 'all');
elseif strcmp(name, 'TimeLimit')
    text = sprintf('%.9fs', value);
else
    text = numbers(value);
end
end

function text = numbers(values)
text = sprintf('%.17g,', values);
text(end) = [];
end

function path = file_name(value, name)
if ~is_text(value)
    error('tensift:usage', 'tensift: %s takes the name of a file', name);
end
path = char(value);
if ~ispc() && strncmp(path, '~/', 2) % no shell will expand it
    path = [getenv('HOME') path(2:end)];
end
end

function path = as_file(value, name, folder)
if is_text(value)
    path = file_name(value, name);
    return
elseif isnumeric(value) || islogical(value)
    value = struct(name, full(value));
elseif ~strcmp(name, 'model')
    error('tensift:usage', 'tensift: %s must be a numeric array or the name of a file, not a %s', name, class(value));
end
% The program maps an uncompressed file. Version 6 holds less than 2 GiB in a variable.
about = whos('value');
versions = {'-v6', '-v7.3'};
path = [folder filesep name '.mat'];
save(path, versions{1 + (about.bytes > 2^31 - 2^20)}, '-struct', 'value');
end

function raise(status, complaint, program)
if ~strncmp(complaint, 'tensift: ', 9)
    error('tensift:program', ['tensift: cannot run %s (status %d): %s\n' ...
        'Put tensift on the system''s path, or give its path in the option Program or the environment variable TENSIFT.'], ...
        program, status, complaint);
end
bad_usage = 2;
kinds = {'tensift:error', 'tensift:usage'};
error(kinds{1 + (status == bad_usage)}, '%s', say_base(complaint));
end

function text = say_base(text)
if ~isempty(regexp(char(min(double(text), 127)), '(axis|axes|entry) \[?\d', 'once')) % a file's name need not be valid UTF-8
    text = [text ' (This message counts axes and indices from 0.)'];
end
end

function remove(folder)
if exist('OCTAVE_VERSION', 'builtin')
    confirm_recursive_rmdir(false, 'local');
end
[~] = rmdir(folder, 's');
end
