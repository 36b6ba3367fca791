% The five rules of the Virtual Kitchen paper (doi:10.1007/978-3-319-58524-6_27), as its text words
% them. It publishes no thresholds, so `ilpmine confirm paper` fits the bins to the new cohort.
%
% Three rules name its subtasks:
%   toast2    switching on the toaster
%   toast3    putting the toast on the plate
%   coffee2   scooping the coffee

micro_error(S) :-
    speed(S, A, middle),
    diff_span(S, A, B, large_rise, short),
    diff_span(S, B, C, moderate_fall, short),
    diff_span(S, C, _, large_rise, short).

micro_error(S) :-
    speed(S, A, middle),
    diff_span(S, A, B, moderate_fall, middle),
    diff_span(S, B, C, moderate_rise, short),
    diff_span(S, C, _, large_rise, middle).

micro_error(S) :-
    diff_span(S, _, A, moderate_fall, short),
    diff_span(S, A, _, moderate_rise, short),
    previous_subtask(S, toast2).

micro_error(S) :-
    speed(S, A, middle),
    diff_span(S, A, B, large_rise, short),
    diff_span(S, B, _, moderate_fall, middle),
    next_subtask(S, toast3).

micro_error(S) :-
    diff_span(S, _, A, large_rise, short),
    speed(S, A, low),
    diff_span(S, A, _, moderate_fall, short),
    current_subtask(S, coffee2).
