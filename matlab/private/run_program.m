function [status, output, complaint] = run_program(words, folder)
%RUN_PROGRAM Run the program WORDS{1} with the other words as its arguments.
%   The command holds only names of environment variables. A shell does not
%   parse what it expands between double quotes, so each word stays text.

files = {[folder filesep 'stdout'], [folder filesep 'stderr']};
words = [words, files];
names = arrayfun(@(i) sprintf('TENSIFT_WORD_%d', i), 1:numel(words), 'UniformOutput', false);
cleanup = onCleanup(@() cellfun(@(name) setenv(name, ''), names));
if ispc()
    if any(ismember([words{:}], ['"' char([10 13])]))
        error('tensift:usage', 'tensift: on Windows, names cannot hold double quotes or line breaks');
    end
    words = regexprep(words, '(\\+)$', '$1$1'); % or the last would escape the closing quote
    reference = '"%%%s%%"';
    shell = 'cd . & %s'; % cmd.exe strips the quotes from a command that starts with one
else
    reference = '"$%s"';
    shell = '/bin/sh -c ''%s'''; % MATLAB starts the user's shell, which may be csh
end
cellfun(@setenv, names, words);
command = sprintf([repmat([reference ' '], 1, numel(words) - 2) '>' reference ' 2>' reference], names{:});
[status, complaint] = system(sprintf(shell, command));
output = read_text(files{1});
complaint = [complaint read_text(files{2})];
end

function text = read_text(path)
text = '';
file = fopen(path, 'r', 'native', 'UTF-8');
if file >= 0
    text = fread(file, [1 Inf], '*char');
    fclose(file);
end
end
