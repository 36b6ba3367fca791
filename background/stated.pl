% What a stated rule can say besides the mined vocabulary: thresholds as numbers, in the study's
% unit of length and in seconds.
%
% Facts:
%   measure_words(Measure, Subject, Unit)
%   signal_unit(Signal, Unit)
%   main_signal(Signal)                    the hand that a rule is about unless it names another

:- modeb(*, at_least(+segment, #measure, #grade)).
:- modeb(*, at_most(+segment, #measure, #grade)).
:- modeb(*, rises(+segment, -point, -point, #number, #number)).
:- modeb(*, falls(+segment, -point, -point, #number, #number)).
:- modeb(*, speed_above(+segment, -point, #number)).
:- modeb(*, speed_below(+segment, -point, #number)).
:- modeb(*, measure(+segment, #measure, -number)).
:- modeb(*, point(+segment, -point, -number, -number)).
:- modeb(1, task(+segment, #task)).

at_least(Segment, Measure, Least) :-
    number(Least), measure(Segment, Measure, Value), Value >= Least.
at_most(Segment, Measure, Most) :-
    number(Most), measure(Segment, Measure, Value), Value =< Most.

% One line of the fit changes speed by at least By, and takes at most Within seconds.
rises(Segment, From, To, By, Within) :-
    line_between(Segment, From, To, Change, Seconds), Change >= By, Seconds =< Within.
falls(Segment, From, To, By, Within) :-
    line_between(Segment, From, To, Change, Seconds), Change =< -By, Seconds =< Within.

speed_above(Segment, Point, Least) :- point(Segment, Point, _, Speed), Speed > Least.
speed_below(Segment, Point, Most) :- point(Segment, Point, _, Speed), Speed < Most.

% Times are rounded, so that a line of exactly Within seconds counts wherever the clock starts.
line_between(Segment, From, To, Change, Seconds) :-
    diff_span(Segment, From, To, _, _),
    point(Segment, From, Start, Before),
    point(Segment, To, End, After),
    Change is After - Before,
    Seconds is round((End - Start) * 1.0e5) / 1.0e5.

wording(at_least(_, Measure, Least), Words) :- measure_wording(Measure, 'at least', Least, Words).
wording(at_most(_, Measure, Most), Words) :- measure_wording(Measure, 'at most', Most, Words).
wording(rises(_, _, _, By, Within), Words) :- line_wording(rises, By, Within, Words).
wording(falls(_, _, _, By, Within), Words) :- line_wording(falls, By, Within, Words).
wording(speed_above(_, _, Least), Words) :- main_signal(S), point_wording(S, above, Least, Words).
wording(speed_below(_, _, Most), Words) :- main_signal(S), point_wording(S, below, Most, Words).
wording(task(_, Task), ['the task is “', Task, '”']).

% These stand for a value that is fetched and then compared, and for a phrase made in Python.
wording(measure_compared(Measure, How, Value), Words) :- measure_wording(Measure, How, Value, Words).
wording(point_compared(_, Signal, How, Value), Words) :- point_wording(Signal, How, Value, Words).
wording(worded(Text), Text).

measure_wording(Measure, How, Value, [Subject, ' is ', How, ' ', Value, Unit]) :-
    number(Value),
    measure_words(Measure, Subject, Unit).

point_wording(Signal, How, Value, [Subject, ' is ', How, ' ', Value, Unit]) :-
    signal_words(Signal, Subject),
    signal_unit(Signal, Unit).

line_wording(Verb, By, Within, [Subject, ' ', Verb, ' by at least ', By, Unit, ' within ', Within, ' s']) :-
    main_signal(Signal),
    signal_words(Signal, Subject),
    signal_unit(Signal, Unit).

% `any` stands where a rule leaves a constant open.
step_wording(Signal, any, any, [Subject, ' goes on']) :-
    signal_words(Signal, Subject).
step_wording(Signal, any, Span, [Subject, ' changes ', Time]) :-
    signal_words(Signal, Subject),
    range_words(Signal, span, Span, Time).
step_wording(Signal, Change, any, [Subject, ' ', Words, ' (', Size, ')']) :-
    signal_words(Signal, Subject),
    change_words(Change, Words),
    range_words(Signal, change, Change, Size).
