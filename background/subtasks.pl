% Where a segment stands in its session. A segment that nobody coded is still a neighbour.
%
% Facts:
%   current_subtask(Segment, Subtask)

:- modeb(1, current_subtask(+segment, #subtask)).
:- modeb(1, previous_subtask(+segment, #subtask)).
:- modeb(1, next_subtask(+segment, #subtask)).

previous_subtask(Segment, Subtask) :-
    next_segment(Previous, Segment),
    current_subtask(Previous, Subtask).

next_subtask(Segment, Subtask) :-
    next_segment(Segment, Next),
    current_subtask(Next, Subtask).

wording(current_subtask(_, Subtask), ['the subtask is “', Subtask, '”']).
wording(previous_subtask(_, Subtask), ['the previous subtask was “', Subtask, '”']).
wording(next_subtask(_, Subtask), ['the next subtask is “', Subtask, '”']).
