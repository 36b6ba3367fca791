% The shapes of several signals, such as two hands and grip force. As in one_signal.pl, but each
% fact names its signal. A point belongs to one signal, so a chain never leaves it.
%
% Facts:
%   speed(Segment, Signal, Point, Level)             a hand's speed, or a sensor's reading
%   diff_span(Segment, Signal, From, To, Change, Span)
%   point(Segment, Signal, Point, Time, Value)

:- modeb(*, diff_span(+segment, #signal, -point, -point, #change, #span)).   % starts a chain
:- modeb(1, diff_span(+segment, #signal, +point, -point, #change, #span)).   % continues it
:- modeb(*, speed(+segment, #signal, -point, #level)).
:- modeb(1, speed(+segment, #signal, +point, #level)).

wording(speed(_, Signal, _, Level), Words) :-
    level_wording(Signal, Level, Words).
wording(diff_span(_, Signal, _, _, Change, Span), Words) :-
    step_wording(Signal, Change, Span, Words).
