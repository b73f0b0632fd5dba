function r = read_result(r, folder, outputs)
%READ_RESULT Add the program's output files to its summary R, and count from 1.

for name = outputs
    files.(name{1}) = load([folder filesep name{1} '.mat']);
end
r.shape = r.shape(:)';
r.rank = r.rank(:)';
r.sample_axis = r.sample_axis + 1;
if ~iscell(r.axes) % JSON lists of one length become a matrix
    r.axes = num2cell(r.axes, 2);
end
r.axes = cellfun(@(group) group(:)' + 1, r.axes(:)', 'UniformOutput', false);
r.unobserved = slices(r, 'unobserved');
r.unmatched = slices(r, 'unmatched');

r.model = files.output;
r.core = r.model.core;
r.factors = cell(size(r.axes));
for k = 1:numel(r.axes)
    weights = double(r.model.(sprintf('factor_%d', k - 1)));
    if isempty(weights) % a long axis that is not compressed
        weights = speye(r.rank(k));
    end
    r.factors{k} = weights(column_major(r, k), :);
end
coefficients = only_array(files.coefficients);
r.coefficients = coefficients(column_major(r, r.model.sample_axis + 1), :);
r.scores = arrayfun(@(k) reshape(files.scores.(sprintf('score_%d', k - 1)), [], 1), 1:numel(r.shape), 'UniformOutput', false);
if isfield(files, 'low')
    r.low_rank = only_array(files.low);
    r.sparse = only_array(files.sparse);
end
end

function order = column_major(r, k)
% The program counts merged axes with the last fastest, and RESHAPE with the first.
lengths = r.shape(r.axes{k});
order = 1:prod(lengths);
if numel(lengths) > 1
    order = permute(reshape(order, fliplr(lengths)), numel(lengths):-1:1);
end
order = order(:);
end

function rows = slices(r, name)
% Each row is a factor's number, and a row of that factor.
rows = zeros(0, 2);
if isfield(r, name)
    list = r.(name);
    if ~iscell(list)
        list = num2cell(list);
    end
    rows = 1 + [cellfun(@(s) s.axis, list(:)), cellfun(@(s) s.index, list(:))];
    for k = 1:numel(r.axes)
        [~, place] = sort(column_major(r, k));
        rows(rows(:, 1) == k, 2) = place(rows(rows(:, 1) == k, 2));
    end
    rows = sortrows(rows);
end
end

function array = only_array(file)
arrays = struct2cell(file);
array = arrays{1};
end
