% Measures of a whole segment, graded in up to five equally filled bins:
% lowest, low, middle, high and highest. With several signals a measure's name begins with its
% signal, as in left_path_length.
%
% Facts:
%   measure(Segment, Measure, Value)                 the raw number, for your own predicates
%   grade(Segment, Measure, Rank)                    1 for the lowest bin
%   boundary(Measure, Rank, Below, Above)            the edge above bin Rank, between two grades
%   threshold_words(Measure, Direction, Grade, Value)
%   measure_kind(Measure, Kind, Owner)

:- modeb(*, at_least(+segment, #measure, #grade)).
:- modeb(*, at_most(+segment, #measure, #grade)).

at_least(Segment, Measure, Grade) :-
    grade(Segment, Measure, Rank),
    boundary(Measure, Edge, _, Grade),
    Rank > Edge.

at_most(Segment, Measure, Grade) :-
    grade(Segment, Measure, Rank),
    boundary(Measure, Edge, Grade, _),
    Rank =< Edge.

wording(at_least(_, Measure, Grade), Words) :-
    threshold_wording(Measure, at_least, Grade, Words).
wording(at_most(_, Measure, Grade), Words) :-
    threshold_wording(Measure, at_most, Grade, Words).

threshold_wording(Measure, Direction, Grade, [Subject, ' is ', Value, Meaning]) :-
    measure_kind(Measure, Kind, Owner),
    measure_words(Kind, Name),
    atomic_list_concat([Owner, ' ', Name], Subject),
    threshold_words(Measure, Direction, Grade, Value),
    (   meaning(Kind, Direction, Meaning) -> true ; Meaning = '' ).

measure_words(path_length, 'path length').
measure_words(path_ratio, 'ratio of path to straight distance').
measure_words(peak_speed, 'peak speed').
measure_words(mean_speed, 'mean speed').
measure_words(submovements, 'number of submovements').
measure_words(sparc, 'smoothness by SPARC').
measure_words(log_jerk, 'smoothness by log jerk').
measure_words(pauses, 'number of pauses').
measure_words(longest_pause, 'longest pause').
measure_words(direction_changes, 'number of changes of direction').
measure_words(mean_value, mean).
measure_words(peak_value, peak).
measure_words(spread, 'standard deviation').

meaning(path_ratio, at_least, ' (a more roundabout path)').
meaning(path_ratio, at_most, ' (a more direct path)').
meaning(sparc, at_least, ' (smoother movement)').
meaning(sparc, at_most, ' (less smooth movement)').
meaning(log_jerk, at_least, ' (smoother movement)').
meaning(log_jerk, at_most, ' (jerkier movement)').
