% In a study of several signals, a stated rule that names none is about the main one.

:- modeb(*, diff_span(+segment, -point, -point, #change, #span)).
:- modeb(*, speed(+segment, -point, #level)).
:- modeb(*, point(+segment, #signal, -point, -number, -number)).

diff_span(Segment, From, To, Change, Span) :-
    main_signal(Signal), diff_span(Segment, Signal, From, To, Change, Span).
speed(Segment, Point, Level) :-
    main_signal(Signal), speed(Segment, Signal, Point, Level).
point(Segment, Point, Time, Value) :-
    main_signal(Signal), point(Segment, Signal, Point, Time, Value).

wording(diff_span(_, _, _, Change, Span), Words) :-
    main_signal(Signal), step_wording(Signal, Change, Span, Words).
wording(speed(_, _, Level), Words) :-
    main_signal(Signal), level_wording(Signal, Level, Words).
