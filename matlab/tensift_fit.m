function result = tensift_fit(X, varargin)
%TENSIFT_FIT Split an array into its low-rank part and outliers.
%   R = TENSIFT_FIT(X) chooses the rank and the thresholds, and takes NaN as
%   missing. X is a real array, or the name of a file that tensift reads.
%   Samples lie along the last axis of an array.
%
%   R = TENSIFT_FIT(X, NAME, VALUE, ...) sets options, such as:
%     'Rank'        one entry for each axis, or one for all; Inf leaves an
%                   axis uncompressed
%     'Method'      'auto', 'rtcur', 'hooi', 'l1', ...
%     'MergeAxes'   axes to treat as one, such as [1 2] for images
%     'SampleAxis'  the axis along which samples lie
%     'Mask'        an array of the size of X, true where X is missing
%     'Report'      an HTML file to write
%     'Program'     the path of tensift, if it is not on the system's path
%
%   R is a struct whose fields include:
%     verdict, reason    'recovered', 'approximate' or 'failed', and why
%     core, factors      the Tucker model; factors{k} is length-by-rank
%     low_rank, sparse   the two parts, of the size of X
%     scores             scores{k}(i) says how badly slice i of axis k fits
%
%   Axes and indices count from 1, in options and in fields. Only the report
%   and the program's own sentences count from 0, and they say so.
%   docs/matlab.md lists every option and field.
%
%   Example:
%     r = tensift_fit(X, 'Rank', [3 3 3]);
%     [~, worst] = max(r.scores{3});
%
%   See also TENSIFT_APPLY.

narginchk(1, Inf);
result = run_verb('fit', {'X', X}, varargin, ...
    {'Method', 'Rank', 'MergeAxes', 'SampleAxis', 'TimeLimit', 'MaxError', 'Sequential', ...
     'Sampling', 'Resample', 'Oversample', 'Decay', 'Threshold'});
end
