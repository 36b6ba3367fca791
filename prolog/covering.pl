% What the covering strategy asks: examples, the calls of a saturation, and the user's hooks.

%!  read_examples(+Module, +Text, +File, -Reply) is det.
%   Two lines: the examples in Text, and the line of each.
read_examples(Module, Text, File, text(Reply)) :-
    read_terms(Module, Text, File, Pairs),
    maplist(example(File), Pairs, Lines, Examples),
    format(string(Reply), "~W~n~w", [Examples, [quoted(true), ignore_ops(true)], Lines]).

% A variable in an example stands for a value that occurs nowhere else.
example(File, Line-Term, Line, Term) :-
    (   callable(Term),
        Term \= (:- _),
        Term \= (_ :- _)
    ->  term_variables(Term, Variables),
        foldl(skolem, Variables, 0, _)
    ;   refuse("~w, line ~d: an example must be a plain fact, without :-. Negative examples \c
                go in the .n file.", [File, Line])
    ).

skolem('$skolem'(Number), Number, Next) :-
    Next is Number + 1.

%!  head_values(+Module, +Head, +Slots, +Examples, -Reply) is det.
%   Two lines: 1 or 0 for whether each example fits a head mode, and the slots of those that do.
head_values(_, Head, Slots, Examples, text(Reply)) :-
    findall(Rows, ( member(Example, Examples), findall(Slots, Head = Example, Rows) ), Tables),
    tables_reply(Tables, Reply).

%!  recalled(+Module, +Requests, -Reply) is det.
%   Like answers/6 for several literals, but only the first answers of each call, in Prolog's order.
recalled(Module, Requests, text(Reply)) :-
    findall(Rows,
            ( member(calls(Literal, Recall, Bound, Free, Keys), Requests),
              literal_goal(Module, Literal, Goal),
              member(Bound, Keys),
              watched(Module, Literal, first_answers(Recall, Free, Goal, Rows)),
              must_be_ground(Module, Literal, Rows)
            ),
            Tables),
    tables_reply(Tables, Reply).

first_answers(all, Free, Goal, Rows) :- !,
    findall(Free, Goal, Rows).
first_answers(Recall, Free, Goal, Rows) :-
    once(findnsols(Recall, Free, Goal, Rows)).

%!  open_hooks(+Module, -Hooks) is det.
%   Give constraints their hypothesis/3, and check and name the hooks that the problem has.
open_hooks(Module, Hooks) :-
    dynamic(Module:hypothesis/3),
    findall(Hook, ( hook(Module, Hook, Goal), check_goal(Module, Goal) ), Hooks).

hook(Module, Hook, Goal) :-
    member(Hook-Goal, [prune-prune(_), constraint-violated_constraint]),
    \+ \+ clause(Module:Goal, _).

%!  objections(+Module, +Hook, +Head, +Literals, +Bodies, -Flags) is det.
%   For each body (positions in the list Literals, from 0), 1 if the hook objects to it, else 0.
objections(Module, Hook, Head, Literals, Bodies, Flags) :-
    Bottom =.. [bottom|Literals],
    findall(Flag,
            ( member(Positions, Bodies),
              conjunction(Positions, Bottom, Body),
              ( Positions == [] -> Clause = Head ; Clause = (Head :- Body) ),
              ( objects(Hook, Module, Head, Body, Clause) -> Flag = 1 ; Flag = 0 )
            ),
            Flags).

objects(prune, Module, _, _, Clause) :-
    watched(Module, prune(Clause), Module:prune(Clause)).
objects(constraint, Module, Head, Body, Clause) :-
    retractall(Module:hypothesis(_, _, _)),
    assertz(Module:hypothesis(Head, Body, Clause)),
    watched(Module, violated_constraint, Module:violated_constraint).

conjunction([], _, true).
conjunction([Position|Positions], Bottom, Body) :-
    Number is Position + 1,
    arg(Number, Bottom, Literal),
    (   Positions == []
    ->  Body = Literal
    ;   Body = (Literal, Rest),
        conjunction(Positions, Bottom, Rest)
    ).
