function check(name)
%CHECK Run one of the checks below, in a folder of its own. matlab_test.go lists them.
randn('state', 1);
rand('state', 1);
feval(name);
end

function [X, L, S] = planted(shape)
L = expand(randn(2, 2, 2), arrayfun(@(n) randn(n, 2), shape, 'UniformOutput', false));
S = (rand(shape) < 0.03) .* (5 + rand(shape));
X = L + S;
end

function X = expand(core, factors)
product = 1;
for k = 1:numel(factors)
    product = kron(factors{k}, product);
end
X = reshape(product * core(:), cellfun(@rows, factors));
end

function near(got, want)
assert(size(got), size(want));
assert(norm(got(:) - want(:)) <= 1e-4 * norm(want(:)));
end

function fails(identifier, text, call)
try
    call();
catch problem
    assert(problem.identifier, identifier);
    assert(~isempty(strfind(problem.message, text)), '%s', problem.message);
    return
end
error('no error about %s', text);
end

function recovers()
[X, L, S] = planted([24 20 16]);
holes = rand(size(X)) < 0.05;
X(holes) = NaN;
r = tensift_fit(X);
assert(r.verdict, 'recovered');
assert({r.shape, r.rank, r.sample_axis, r.axes}, {[24 20 16], [2 2 2], 3, {1, 2, 3}});
near(r.low_rank, L);
near(r.sparse, S .* ~holes);
near(expand(r.core, r.factors), L);
X(holes) = 99;
assert(tensift_fit(X, 'mask', holes).low_rank, r.low_rank);
assert(tensift_fit(X, 'Missing', 99, 'Rank', []).low_rank, r.low_rank);
end

function counts_from_one()
[~, X] = planted([24 20 16]);
X = X + 0.01 * randn(size(X));
X(:, 7, :) = X(:, 7, :) + randn(24, 1, 16);
X(5, :, :) = NaN;
r = tensift_fit(X, 'Rank', 2, 'SampleAxis', 2, 'Parts', false);
[~, worst] = max(r.scores{2});
assert({worst, r.sample_axis, r.unobserved, find(isnan(r.scores{1})), size(r.coefficients)}, {7, 2, [1 5], 5, [20 2]});
assert(~isfield(r, 'low_rank') && ~isempty(strfind(r.reason, 'from 0')));
end

function merges_as_reshape_does()
[~, X] = planted([6 5 30]);
r = tensift_fit(X, 'Method', 'hooi', 'MergeAxes', [1 2], 'Rank', 2);
assert(r.axes, {[1 2], 3});
near(reshape(expand(r.core, r.factors), size(X)), X);
X(3, 2, :) = NaN;
assert(tensift_fit(X, 'MergeAxes', [1 2], 'Rank', 2).unobserved, [1 sub2ind([6 5], 3, 2)]);
end

function takes_any_real_array()
A = randi(5, 12, 1) * randi(5, 1, 9);
for X = {single(A), uint8(A), int64(A), sparse(A), A > 0}
    near(double(tensift_fit(X{1}, 'Method', 'hosvd', 'Rank', 1).low_rank), full(double(X{1})));
end
r = tensift_fit(randn(3, 4, 6), 'Method', 'l1-exact', 'Rank', [1 1 Inf], 'TimeLimit', 20);
assert({r.rank, r.optimal, r.factors{3}}, {[1 1 6], true, eye(6)});
r = tensift_fit(randn(2, 2, 5000), 'Method', 'hosvd', 'Rank', [1 1 Inf], 'Sequential', true);
near(expand(r.core, r.factors), r.low_rank);
end

function applies()
[X, L] = planted([24 20 24]);
fitted = tensift_fit(X(:, :, 1:20), 'Rank', 2);
r = tensift_apply(fitted, X(:, :, 21:24));
near(r.low_rank, L(:, :, 21:24));
assert(size(r.coefficients), [4 2]);
near(tensift_apply(fitted, X(:, :, 24)).low_rank, L(:, :, 24));
model = fitted.model;
save('model.mat', '-v7', '-struct', 'model');
assert(tensift_apply('model.mat', X(:, :, 21:24)).low_rank, r.low_rank);
fails('tensift:error', 'other axes must agree', @() tensift_apply(fitted, X(1:9, :, :)));
fails('tensift:usage', 'must be a result', @() tensift_apply(X, X));
fails('tensift:usage', 'unknown option Rank', @() tensift_apply(fitted, X, 'Rank', 2));
end

function keeps_paths_as_text()
[X, L] = planted([24 20 16]);
name = ['-a b''c"d $(touch x) `touch x`;&%PATH%\*' char(10) 'é'];
save(['./' name '.mat'], '-v6', 'X', 'L');
setenv('HOME', pwd());
r = tensift_fit([name '.mat'], 'Var', 'X', 'Rank', 2, 'Report', ['~/' name '.html']);
near(r.low_rank, L);
assert(sort(readdir('.')), sort({'.'; '..'; [name '.mat']; [name '.html']}));
end

function raises_errors()
X = planted([8 7 6]);
fails('tensift:usage', 'unknown method "50%s; true"', @() tensift_fit(X, 'Method', '50%s; true'));
fails('tensift:error', 'from 0', @() tensift_fit(X, 'Rank', 9));
fails('tensift:error', 'complex', @() tensift_fit(X * 1i));
fails('tensift:error', 'absent.npy', @() tensift_fit('absent.npy'));
fails('tensift:usage', 'count from 1', @() tensift_fit(X, 'SampleAxis', 0));
fails('tensift:usage', 'pairs', @() tensift_fit(X, 'Rank'));
fails('tensift:usage', 'not a cell', @() tensift_fit({X}));
fails('tensift:program', 'cannot run ./absent', @() tensift_fit(X, 'Program', './absent'));
end

function warns_of_failure()
r = tensift_fit(randn(20, 20, 20), 'Rank', 2);
[~, identifier] = lastwarn();
assert({r.verdict, identifier}, {'failed', 'tensift:failed'});
end
