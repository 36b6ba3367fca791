% The predicates by which a problem steers the covering search.

:- dynamic
    constrained_target/2,  % Module, the head of a target that its constraints call
    lazy_mode/6.           % Module, Literal, its + and - values, its constants, Recall, Classes

hook_goal(prune, prune(_)).
hook_goal(constraint, violated_constraint).
hook_goal(cost, cost(_, _, _)).
hook_goal(refine, refine(_, _)).

%!  open_hooks(+Module, +Name/Arity, +Wanted, -Found) is det.
%   Check the wanted hooks that the problem has. Found names them, and what they ask about.
open_hooks(Module, Name/Arity, Wanted, Found) :-
    findall(Hook-Goal,
            ( member(Hook, Wanted), hook_goal(Hook, Goal), has_clauses(Module, Goal) ),
            Pairs),
    pairs_keys_values(Pairs, Hooks, Goals),
    comma_list(All, [true|Goals]),
    findall(Need,
            ( member(Need-Helpers, [seed-[bottom/1, example_saturated/1, in/2],
                                    examples-[example/3]]),
              reaches_helper(Module, All, Helpers)
            ; Need = target,
              reaches(Module, violated_constraint, Name/Arity),
              functor(Head, Name, Arity),
              define(Module, Head, theory),
              assertz(constrained_target(Module, Head))
            ),
            Needs),
    maplist(check_goal(Module), Goals),
    append(Hooks, Needs, Found).

has_clauses(Module, Goal) :-
    functor(Goal, Name, Arity),
    defined(Module, Name, Arity, _),
    \+ \+ clause(Module:Goal, _).

%!  verdicts(+Module, +Hook, +Head, +Literals, +Rows, -Verdicts) is det.
%   A row is [P, N|Positions]: what a clause covers, and its body as positions in Literals, from 0.
%   The verdict is its cost, or 1 if the hook objects to it and else 0.
verdicts(Module, Hook, Head, Literals, Rows, Verdicts) :-
    Bottom =.. [bottom, none|Literals],
    findall(Verdict,
            ( member([P, N|Positions], Rows),
              maplist(literal_at(Bottom), Positions, Body),
              length([Head|Body], Length),
              clause_of(Head, Body, Clause),
              verdict(Hook, Module, Clause, [P, N, Length], Verdict)
            ),
            Verdicts).

literal_at(Bottom, Position, Literal) :-
    Number is Position + 2,
    arg(Number, Bottom, Literal).

clause_of(Head, [], Head) :- !.
clause_of(Head, Literals, (Head :- Body)) :-
    once(comma_list(Body, Literals)).

head_and_body((Head :- Body), Head, Body) :- !.
head_and_body(Head, Head, true).

verdict(prune(Language, NewVariables), Module, Clause, _, Flag) :-
    (   (   beyond_limits(Clause, Language, NewVariables)
        ;   has_clauses(Module, prune(_)),
            watched(Module, prune(Clause), Module:prune(Clause))
        )
    ->  Flag = 1
    ;   Flag = 0
    ).
verdict(constraint, Module, Clause, Label, Flag) :-
    tell_hypothesis(Module, Clause, Label),
    violation(Module, [Clause], Flag).
verdict(cost, Module, Clause, Label, Value) :-
    tell_hypothesis(Module, Clause, Label),
    Goal = cost(Clause, Label, Cost),
    (   watched(Module, Goal, ( Module:Goal, Number is Cost ))
    ->  (   Number >= 1.0e300 -> Value = inf ; Value is float(max(Number, -1.0e300)) )
    ;   Value = inf
    ).

% Language bounds the uses of one predicate, the head included.
beyond_limits((Head :- Body), Language, _) :-
    Language < inf,
    comma_list((Head, Body), Literals),
    findall(Name/Arity, ( member(Literal, Literals), functor(Literal, Name, Arity) ), Used),
    msort(Used, Sorted),
    clumped(Sorted, Counts),
    member(_-Count, Counts),
    Count > Language.
beyond_limits((Head :- Body), _, NewVariables) :-
    term_variables(Head, Old),
    term_variables(Head-Body, All),
    length(Old, Before),
    length(All, After),
    After - Before > NewVariables.

tell_hypothesis(Module, Clause, Label) :-
    head_and_body(Clause, Head, Body),
    tell(Module, hypothesis(Head, Body, Label), hypothesis(_, _, _)).

%!  violation(+Module, +Clauses, -Flag) is det.
%   1 if a constraint is violated. One that calls the target finds these clauses defining it.
violation(Module, Clauses, Flag) :-
    (   constrained_target(Module, _) -> Added = Clauses ; Added = [] ),
    nb_setval(ilpmine_steps, 0),
    setup_call_cleanup(maplist(add_clause(Module), Added, References),
                       (   watched(Module, violated_constraint, Module:violated_constraint)
                       ->  Flag = 1
                       ;   Flag = 0
                       ),
                       maplist(remove_clause(Module), References)).

add_clause(Module, Clause, Reference) :-
    head_and_body(Clause, _, Body),
    check_goal(Module, Body),
    assertz(Module:Clause, Reference),
    forget_tables(Module).

remove_clause(Module, Reference) :-
    erase(Reference),
    forget_tables(Module).

%!  theory_violation(+Module, +Clauses, -Flag) is det.
%   Like violation/3 for a finished theory, whose clauses are [Head, Literals].
theory_violation(Module, Pairs, Flag) :-
    helpers(Module, Helpers),
    retractall(Helpers:hypothesis(_, _, _)),
    findall(Clause, ( member([Head, Body], Pairs), clause_of(Head, Body, Clause) ), Clauses),
    violation(Module, Clauses, Flag).

% Lazy evaluation: a literal computes its constants from the values that reach it.

set_lazy_modes(Module, Modes, done) :-
    retractall(lazy_mode(Module, _, _, _, _, _)),
    forall(member([Literal, Values, Constants, Recall, Classes], Modes),
           assertz(lazy_mode(Module, Literal, Values, Constants, Recall, Classes))).

%!  lazy_constants(+Module, +Head, +Body, +Literal, +Positives, +Negatives, -Reply) is det.
%   Two lines: how many rows of constants Literal offers after Body, and their cells.
lazy_constants(Module, Head, Body, Literal, Positives, Negatives, text(Reply)) :-
    lazy_rows(Module, Head, Body, Literal, [Positives, Negatives], Rows),
    tables_reply([Rows], Reply).

lazy_rows(Module, Head, Body, Literal, [Positives, Negatives], Rows) :-
    once(lazy_mode(Module, Literal, Values, _, Recall, Classes)),
    body_goal(Module, Body, Goal),
    arrivals(Module, Literal, Head-Goal, Values, Positives, Of),
    (   Classes == both
    ->  arrivals(Module, Literal, Head-Goal, Values, Negatives, Against)
    ;   Against = []
    ),
    once(( lazy_mode(Module, Call, Pairs, Constants, Recall, Classes), \+ Call \= Literal )),
    columns(Pairs, Of, Against),
    set_random(seed(0)),
    functor(Literal, Name, Arity),
    functor(Shown, Name, Arity),
    % A formula with no value on these numbers, such as a line through one point, offers nothing.
    watched(Module, Shown,
            catch(first_answers(Recall, Constants, Module:Call, Found),
                  error(evaluation_error(_), _),
                  Found = [])),
    must_be_ground(Module, Shown, Found),
    list_to_set(Found, Rows).

% The distinct rows of values, the latest first, as Aleph gives them.
arrivals(Module, Literal, Head-Goal, Values, Examples, Rows) :-
    findall(Values,
            ( member(Head, Examples),
              watched(Module, Literal, findall(Values, Goal, Found)),
              member(Values, Found)
            ),
            All),
    (   ground(All)
    ->  list_to_set(All, Distinct)
    ;   findall(Row, distinct(Row, member(Row, All)), Distinct)
    ),
    reverse(Distinct, Rows).

columns([], _, _).
columns([[Positives, Negatives]|Pairs], Of, Against) :-
    maplist(first_and_rest, Of, Positives, OfRest),
    maplist(first_and_rest, Against, Negatives, AgainstRest),
    columns(Pairs, OfRest, AgainstRest).

first_and_rest([First|Rest], First, Rest).

%!  refinements(+Module, +Parent, +Bottom, +Most, +Examples, -Reply) is det.
%   Reply is [Tried, Clauses]: what refine/2 makes of Parent (start, or [Head, Literals]). Bottom is
%   none, or a clause to which each is fitted in every way. Examples serve lazy literals.
refinements(Module, Parent, Bottom, Most, Examples, [Tried, Clauses]) :-
    numbervars(Bottom, 0, _),
    Made = ( refinement(Module, Parent, Raw), fitted(Module, Bottom, Raw, Clause) ),
    watched(Module, refine(_, _), findall(Clause, limit(Most, Made), All)),
    length(All, Tried),
    findall([Head, Literals],
            ( distinct(Head-Open, member([Head, Open], All)),
              evaluated(Open, Module, Head, [], Examples, Literals)
            ),
            Clauses).

refinement(Module, Parent, [Head, Literals]) :-
    (   Parent = [From, Body] -> clause_of(From, Body, Old) ; member(Old, [false, aleph_false]) ),
    Module:refine(Old, New),
    head_and_body(New, Head, Goals),
    comma_list(Goals, All),
    exclude(==(true), All, Literals),
    (   member(Literal, [Head|Literals]), ( \+ callable(Literal) ; Literal == ! )
    ->  named(New, Text),
        refuse("it gave ~w. Give clauses whose literals are plain goals, without cuts.", [Text])
    ;   true
    ).

fitted(_, none, Clause, Clause) :- !.
fitted(Module, [Head, Literals], [Head, Wanted], Clause) :-
    maplist(without_lazy_constants(Module), Wanted, Open),
    foldl(select, Open, Literals, _),
    varnumbers([Head, Open], Clause).

without_lazy_constants(Module, Literal, Open) :-
    (   once(lazy_mode(Module, Literal, Values, _, _, _))
    ->  once(( lazy_mode(Module, Open, Values, _, _, _), same_functor(Open, Literal) ))
    ;   Open = Literal
    ).

evaluated([], _, _, Body, _, Body).
evaluated([Literal|Literals], Module, Head, Before, Examples, Body) :-
    without_lazy_constants(Module, Literal, Open),
    (   once(lazy_mode(Module, Open, _, Constants, _, _))
    ->  check_goal(Module, Open),
        lazy_rows(Module, Head, Before, Open, Examples, Rows),
        member(Constants, Rows)
    ;   true
    ),
    append(Before, [Open], After),
    evaluated(Literals, Module, Head, After, Examples, Body).
