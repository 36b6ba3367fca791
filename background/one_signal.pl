% The shape of a signal: the corners of its piecewise-linear fit, and the lines between them.
%
% Facts:
%   speed(Segment, Point, Level)                     low, middle or high
%   diff_span(Segment, From, To, Change, Span)       one line: how far, and over how long
%   point(Segment, Point, Time, Value)               the raw numbers, for your own predicates

:- modeb(*, diff_span(+segment, -point, -point, #change, #span)).   % starts a chain
:- modeb(1, diff_span(+segment, +point, -point, #change, #span)).   % continues it
:- modeb(*, speed(+segment, -point, #level)).
:- modeb(1, speed(+segment, +point, #level)).

wording(speed(_, _, Level), Words) :-
    level_wording(_, Level, Words).
wording(diff_span(_, _, _, Change, Span), Words) :-
    step_wording(_, Change, Span, Words).
