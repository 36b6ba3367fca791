% Simulated data: no real participant is described here.
:- encoding(utf8).

:- set(i, 4).
:- set(clauselength, 9).
:- set(minpos, 3).
:- set(noise, 1).

:- modeb(*, diff_span(+segment,-point,-point,#change,#span)).
:- modeb(1, diff_span(+segment,+point,-point,#change,#span)).
:- modeb(*, speed(+segment,-point,#level)).
:- modeb(1, speed(+segment,+point,#level)).
:- modeh(1, micro_error(+segment)).
:- modeb(1, current_subtask(+segment,#subtask)).
:- modeb(1, previous_subtask(+segment,#subtask)).
:- modeb(1, next_subtask(+segment,#subtask)).
:- modeb(1, after_task_switch(+segment)).
:- modeb(1, before_task_switch(+segment)).
:- modeb(*, at_least(+segment,#measure,#grade)).
:- modeb(*, at_most(+segment,#measure,#grade)).
:- modeb(*, change_point(+segment,#signal,#direction,#phase)).
:- modeb(1, lunges(+segment)).

:- determination(micro_error/1, diff_span/5).
:- determination(micro_error/1, speed/3).
:- determination(micro_error/1, current_subtask/2).
:- determination(micro_error/1, previous_subtask/2).
:- determination(micro_error/1, next_subtask/2).
:- determination(micro_error/1, after_task_switch/1).
:- determination(micro_error/1, before_task_switch/1).
:- determination(micro_error/1, at_least/3).
:- determination(micro_error/1, at_most/3).
:- determination(micro_error/1, change_point/4).
:- determination(micro_error/1, lunges/1).

:- [facts].

max_steps(3).

max_conditions_with_chain(1).

max_conditions_alone(2).

prune((A:-B)) :-
    arg(1, A, C),
    bias_parts(B, C, D, E),
    \+ bias_allows(D, E).

bias_parts((A, B), C, D, E) :-
    !,
    bias_parts(B, C, F, G),
    bias_part(A, C, F, D, G, E).
bias_parts(A, B, C, D) :-
    bias_part(A, B, 0, C, [], D).

bias_part(A, B, C, D, E, F) :-
    term_variables(B-A, [_|G]),
    (   G==[]
    ->  D is C+1,
        F=E
    ;   D=C,
        functor(A, H, _),
        F=[H-G|E]
    ).

bias_allows(A, []) :-
    !,
    max_conditions_alone(B),
    A=<B.
bias_allows(A, [B-C|D]) :-
    max_conditions_with_chain(E),
    A=<E,
    max_steps(F),
    (   C=[G]
    ->  bias_chain(D, G, G, C, F, B, [])
    ;   C=[H, I],
        F>0,
        J is F+ -1,
        bias_chain(D, H, I, C, J, [], [])
    ).

bias_chain([], _, _, _, _, _, _).
bias_chain([A-[B]|C], D, E, F, G, H, I) :-
    bias_among(B, F),
    \+ bias_among(B, I),
    B-A\==D-H,
    bias_chain(C,
               D,
               E,
               F,
               G,
               H,
               [B|I]).
bias_chain([_-[A, B]|C], D, E, F, G, H, I) :-
    G>0,
    J is G+ -1,
    (   A==E
    ->  \+ bias_among(B, F),
        bias_chain(C,
                   D,
                   B,
                   [B|F],
                   J,
                   H,
                   I)
    ;   B==D,
        \+ bias_among(A, F),
        (   H==[]
        ->  K=I
        ;   \+ bias_among(D, I),
            K=[D|I]
        ),
        bias_chain(C,
                   A,
                   E,
                   [A|F],
                   J,
                   [],
                   K)
    ).

bias_among(A, [B|C]) :-
    (   A==B
    ->  true
    ;   bias_among(A, C)
    ).
