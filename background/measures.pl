% Measures of a whole segment, graded in up to five equally filled bins:
% lowest, low, middle, high and highest. With several signals a measure's name begins with its
% signal, as in left_path_length.
%
% Facts:
%   measure(Segment, Measure, Value)                 the raw number, for your own predicates
%   grade(Segment, Measure, Rank)                    1 for the lowest bin
%   boundary(Measure, Rank, Below, Above)            the edge above bin Rank, between two grades
%   threshold_words(Measure, Direction, Grade, Subject, Value)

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

wording(at_least(_, Measure, Grade), [Subject, ' is ', Value]) :-
    threshold_words(Measure, at_least, Grade, Subject, Value).
wording(at_most(_, Measure, Grade), [Subject, ' is ', Value]) :-
    threshold_words(Measure, at_most, Grade, Subject, Value).
