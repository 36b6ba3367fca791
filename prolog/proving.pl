% Prove clauses over examples.

:- dynamic trial/1.

%!  covered(+Module, +Clauses, +Examples, -Flags) is det.
%   A 1 or 0 for each clause and example, clause after clause. A clause is [Head, Parts]; its parts
%   share only the head's variables, so one that fails never makes another try again.
covered(Module, Clauses, Examples, text(Flags)) :-
    findall(Text, ( member(Clause, Clauses), clause_flags(Module, Clause, Examples, Text) ), Texts),
    atomic_list_concat(Texts, Flags).

clause_flags(Module, [Head, Parts], Examples, Text) :-
    parts_goal(Parts, Module, Goal),
    retractall(trial(_)),
    assertz((trial(Head) :- Goal)),
    trials(Examples, Codes),
    string_codes(Text, Codes).

trials([], []).
trials([Example|Examples], [Code|Codes]) :-
    (   \+ trial(Example) -> Code = 0'0 ; Code = 0'1 ),
    trials(Examples, Codes).

parts_goal([], _, true).
parts_goal([Literals|Parts], Module, (Watched, Goals)) :-
    body_goal(Module, Literals, Goal),
    proving(Module, Literals, Goal, Watched),
    parts_goal(Parts, Module, Goals).

%!  proofs(+Module, +Head, +Literals, +Variables, +Examples, -Proofs) is det.
%   [Index|Values] for each distinct way in which the clause proves an example.
proofs(Module, Head, Literals, Variables, Examples, Proofs) :-
    body_goal(Module, Literals, Goal),
    proving(Module, Literals, findall(Variables, Goal, Found), Watched),
    findall([Index|Values],
            ( nth0(Index, Examples, Head),
              call(Watched),
              sort(Found, Distinct),
              member(Values, Distinct)
            ),
            Proofs).

% A join of facts always ends, however long it takes; only rules are watched.
proving(Module, Literals, Goal, Watched) :-
    (   member(Literal, Literals),
        \+ only_facts(Module, Literal)
    ->  Watched = watched(Module, Literal, Goal)
    ;   Watched = ( Goal -> true )
    ).

body_goal(_, [], true).
body_goal(Module, [Literal|Literals], (Goal, Goals)) :-
    check_goal(Module, Literal),
    literal_goal(Module, Literal, Goal),
    body_goal(Module, Literals, Goals).

%!  solutions(+Module, +Text, -Solutions) is det.
%   A list of [Name, Value] pairs for each solution of the goal in Text.
solutions(Module, Text, Solutions) :-
    term_string(Goal, Text, [module(Module), variable_names(Names)]),
    check_goal(Module, Goal),
    findall(Name, ( member(Name=_, Names), \+ sub_atom(Name, 0, _, _, '_') ), Shown),
    maplist(name_value(Names), Shown, Pairs),
    watched(Module, Goal, findall(Pairs, Module:Goal, Solutions)).

name_value(Names, Name, [Name, Value]) :-
    memberchk(Name=Value, Names).
