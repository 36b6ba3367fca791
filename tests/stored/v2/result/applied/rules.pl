% Simulated data: no real participant is described here.
:- encoding(utf8).
:- dynamic micro_error/1.

% Rule 1, associated: {11, 0}
% The hand goes to or near a wrong object (one that the subtask does not need).
micro_error(A) :- action(A,_,visits_or_nears,wrong).
