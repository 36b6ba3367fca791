% A measure against what is usual for the segment's subtask. Besides those of measures.pl there are
% measures of place, such as extent_x, and off_usual_path. A subtask has something usual once it
% has five segments of three people.
%
% Facts:
%   standing(Segment, Measure, Steps)    1 above the subtask's median, 2 in its highest quarter,
%                                        3 in its highest tenth; -1 to -3 likewise below
%   measure_subject(Measure, Subject)

:- modeb(*, for_subtask(+segment, #quantity, #part)).

for_subtask(Segment, Measure, Part) :-
    standing(Segment, Measure, Steps),
    standing_part(Steps, Part).

standing_part(Steps, upper_half) :- Steps >= 1.
standing_part(Steps, highest_quarter) :- Steps >= 2.
standing_part(3, highest_tenth).
standing_part(Steps, lower_half) :- Steps =< -1.
standing_part(Steps, lowest_quarter) :- Steps =< -2.
standing_part(-3, lowest_tenth).

wording(for_subtask(_, Measure, Part), [Subject, ' is ', Words]) :-
    measure_subject(Measure, Subject),
    part_words(Part, Words).

part_words(upper_half, 'above the median for this subtask').
part_words(highest_quarter, 'high for this subtask (in its highest quarter)').
part_words(highest_tenth, 'very high for this subtask (in its highest tenth)').
part_words(lower_half, 'below the median for this subtask').
part_words(lowest_quarter, 'low for this subtask (in its lowest quarter)').
part_words(lowest_tenth, 'very low for this subtask (in its lowest tenth)').
