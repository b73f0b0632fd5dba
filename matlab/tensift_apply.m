function result = tensift_apply(model, X, varargin)
%TENSIFT_APPLY Split new samples by a fitted model.
%   R = TENSIFT_APPLY(MODEL, X) projects the samples in X robustly onto MODEL,
%   which is a result of TENSIFT_FIT or the name of a model file. X has the
%   size of the model's input, but for the number of samples. NaN is missing.
%
%   R has the fields that TENSIFT_FIT gives, with axes and indices counted
%   from 1. R.coefficients has a row for each new sample, and R.scores are
%   relative to the noise of the model's own input.
%
%   R = TENSIFT_APPLY(MODEL, X, NAME, VALUE, ...) takes the options of
%   TENSIFT_FIT that do not describe the model, such as 'Mask' and 'Report'.
%
%   Example:
%     model = tensift_fit(week1);
%     r = tensift_apply(model, week2);
%
%   See also TENSIFT_FIT.

narginchk(2, Inf);
if isstruct(model) && isscalar(model) && isfield(model, 'model')
    model = model.model;
elseif ~is_text(model)
    error('tensift:usage', 'tensift: the model must be a result of tensift_fit, or the name of a model file');
end
result = run_verb('apply', {'model', model; 'X', X}, varargin, {});
end
