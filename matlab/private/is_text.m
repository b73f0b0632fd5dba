function yes = is_text(value)
%IS_TEXT True for one piece of text, in either kind of quotes.
yes = ischar(value) && isrow(value) || isstring(value) && isscalar(value);
end
