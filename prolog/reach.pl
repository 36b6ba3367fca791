% Which predicates a goal can come to call.

%!  reached(+Module, +Goal, -Calls) is det.
%   Calls holds Name/Arity-Way. The way is `plain` where more answers of that predicate can only
%   give Goal more answers, and `negated` under \+, findall/3 and the like. A goal that is
%   not known until it runs shows as call/1.
reached(Module, Goal, Calls) :-
    reach(Module, plain, Goal, [], Calls).

reach(_, Way, Goal, Calls, [call/1-Way|Calls]) :-
    \+ callable(Goal), !.
reach(Module, Way, Goal, Calls0, Calls) :-
    ( Goal = _^Inner ; Goal = _:Inner ), !,
    reach(Module, Way, Inner, Calls0, Calls).
reach(Module, Way, Goal, Calls0, Calls) :-
    functor(Goal, Name, Arity),
    (   ( Name/Arity == (not)/1 ; \+ defined(Module, Name, Arity, _) ),
        goal_arguments(Goal, Goals)
    ->  (   passes_answers(Name) -> Inner = Way ; Inner = negated ),
        foldl(reach(Module, Inner), Goals, Calls0, Calls)
    ;   memberchk(Name/Arity-Way, Calls0)
    ->  Calls = Calls0
    ;   functor(Head, Name, Arity),
        findall(Body,
                ( defined(Module, Name, Arity, _),
                  \+ only_facts(Module, Head),
                  clause(Module:Head, Body)
                ),
                Bodies),
        foldl(reach(Module, Way), Bodies, [Name/Arity-Way|Calls0], Calls)
    ).

goal_arguments(Goal, Goals) :-
    predicate_property(ilpmine:Goal, meta_predicate(Specification)),
    findall(Called,
            ( arg(Number, Specification, Kind),
              arg(Number, Goal, Argument),
              called_as(Kind, Argument, Called)
            ),
            Goals),
    Goals \== [].

called_as(^, Goal, Goal).
called_as(Extra, Closure, Goal) :-
    integer(Extra),
    strip_module(Closure, _, Plain),
    (   callable(Plain)
    ->  Plain =.. Given,
        length(More, Extra),
        append(Given, More, All),
        Goal =.. All
    ;   true
    ).

passes_answers(Name) :-
    memberchk(Name, [',', ;, ->, *->, call, once, maplist, foldl]).

%!  callees(+Module, +Text, -Callees) is det.
%   [Name, Arity] of all that the goal in Text can call; or `any`, unless all of it is the problem's
%   own or known to leave the database alone.
callees(Module, Text, Callees) :-
    term_string(Goal, Text, [module(Module)]),
    reached(Module, Goal, Calls),
    (   member(Name/Arity-_, Calls),
        \+ defined(Module, Name, Arity, _),
        \+ self_contained(Name, Arity)
    ->  Callees = any
    ;   findall([Name, Arity], member(Name/Arity-_, Calls), Callees)
    ).

% Whatever can reach a predicate that it is not written to call takes a module-sensitive argument.
self_contained(Name, Arity) :-
    functor(Head, Name, Arity),
    predicate_property(ilpmine:Head, defined),
    \+ predicate_property(ilpmine:Head, transparent).

%!  reaches(+Module, +Goal, +Name/Arity) is semidet.
reaches(Module, Goal, Indicator) :-
    reached(Module, Goal, Calls),
    memberchk(Indicator-_, Calls).

%!  reaches_helper(+Module, +Goal, +Indicators) is semidet.
%   Goal can call one of these predicates of Aleph, and the problem has not taken its name.
reaches_helper(Module, Goal, Indicators) :-
    reached(Module, Goal, Calls),
    member(Name/Arity, Indicators),
    memberchk(Name/Arity-_, Calls),
    \+ defined(Module, Name, Arity, _),
    !.

%!  target_uses(+Module, +Name/Arity, +Literals, -Uses) is det.
%   How each literal depends on what is learned: none, plain, negated, or labels (example/3).
%   A target that has a library predicate's name is that predicate, unless a mode names it.
target_uses(Module, Name/Arity, Literals, Uses) :-
    functor(Head, Name, Arity),
    (   \+ memberchk(Head, Literals),
        \+ defined(Module, Name, Arity, _),
        predicate_property(ilpmine:Head, autoload(_))
    ->  Target = none
    ;   Target = Name/Arity
    ),
    maplist(target_use(Module, Target), Literals, Uses).

target_use(Module, Target, Literal, Use) :-
    reached(Module, Literal, Calls),
    (   reaches_helper(Module, Literal, [example/3]) -> Use = labels
    ;   memberchk(Target-negated, Calls) -> Use = negated
    ;   memberchk(Target-plain, Calls) -> Use = plain
    ;   Use = none
    ).
