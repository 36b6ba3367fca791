% A measure against what is usual for the segment's subtask. Besides those of measures.pl there are
% measures of place, such as extent_x, and off_usual_path. A subtask has something usual once it
% has five segments of three people.
%
% Facts:
%   for_subtask(Segment, Measure, Part)  each part of its subtask's values that the segment is in
%   measure_subject(Measure, Subject)

:- modeb(*, for_subtask(+segment, #quantity, #part)).

wording(for_subtask(_, Measure, Part), [Subject, ' is ', Words]) :-
    measure_subject(Measure, Subject),
    part_words(Part, Words).

part_words(highest_quarter, 'high for this subtask (in its highest quarter)').
part_words(highest_tenth, 'very high for this subtask (in its highest tenth)').
part_words(lowest_quarter, 'low for this subtask (in its lowest quarter)').
part_words(lowest_tenth, 'very low for this subtask (in its lowest tenth)').
