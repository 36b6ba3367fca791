% A change point is where a signal's level shifts enough to stand out in its segment. A study of
% one hand has the single signal `hand`.
%
% Facts:
%   change_point(Segment, Signal, Direction, Phase)  up or down; early, midway or late

:- modeb(*, change_point(+segment, #signal, #direction, #phase)).

wording(change_point(_, Signal, Direction, Phase),
        [Subject, ' shifts to a ', Level, ' level ', When]) :-
    signal_words(Signal, Subject),
    direction_words(Direction, Level),
    phase_words(Phase, When).

direction_words(up, higher).
direction_words(down, lower).

phase_words(early, 'in the first third of the subtask').
phase_words(midway, 'in the middle third of the subtask').
phase_words(late, 'in the last third of the subtask').
