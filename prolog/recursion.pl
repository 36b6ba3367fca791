% A recursive theory, held as the tabled definition of its target.
%
% Tabling ends every loop through the same call. What is left is a recursion that makes new calls
% or answers for ever, and that is caught by counting them.

:- dynamic
    recursive/4,    % Module, the target's Name/Arity, and the most steps and cells of one proof
    given/2,        % Module, the background's own clauses for the target
    dependent/3.    % Module, Name, Arity: its answers change with the theory
:- public count_step/2.

%!  open_theory(+Module, +Target, +Dependents, +Examples, -Given) is det.
%   Take over the target's definition. Given holds the background's clauses for it, less those
%   that only restate an example.
open_theory(Module, _, _, _, Given) :-
    given(Module, Given), !.
open_theory(Module, Name/Arity, Dependents, Examples, Given) :-
    functor(Head, Name, Arity),
    define(Module, Head, theory),
    sort(Examples, Sorted),
    findall(Clause,
            ( clause(Module:Head, Body),
              (   Body == true
              ->  \+ ord_memberchk(Head, Sorted),
                  Clause = Head
              ;   Clause = (Head :- Body)
              )
            ),
            Clauses),
    unqualified(Module, Clauses, Given),
    assertz(given(Module, Given)),
    retractall(Module:Head),
    forall(( member(Literal, [Head|Dependents]), functor(Literal, Functor, Count) ),
           assertz(dependent(Module, Functor, Count))),
    proof_bounds(Module, Examples, Steps, Cells),
    assertz(recursive(Module, Name/Arity, Steps, Cells)),
    (   predicate_property(Module:Head, tabled) -> true ; table(Module:Name/Arity) ),
    assertz(repeated(Module, table(Name/Arity))).

is_dependent(Module, Literal) :-
    functor(Literal, Name, Arity),
    dependent(Module, Name, Arity), !.

proof_bounds(Module, Examples, Steps, Cells) :-
    aggregate_all(sum(Count),
                  ( defined(Module, Name, Arity, _),
                    functor(Head, Name, Arity),
                    predicate_property(Module:Head, number_of_clauses(Count))
                  ),
                  Clauses),
    maplist(term_size, Examples, Sizes),
    max_list([0|Sizes], Most),
    length(Examples, Number),
    Steps is 20_000 + 50 * (Clauses + Number + Most),
    Cells is 500 + 10 * Most.

%!  set_theory(+Module, +Clauses, +Facts, -Done) is det.
%   Define the target by these clauses, each [Head, Literals], and by facts.
set_theory(Module, Clauses, Facts, done) :-
    recursive(Module, Name/Arity, Steps, Cells),
    functor(Target, Name, Arity),
    retractall(Module:Target),
    abolish_module_tables(Module),
    Count = ilpmine:count_step(Head, Steps-Cells),
    findall((Head :- Count, Body, Count),
            ( member([Head, Literals], Clauses), theory_body(Literals, Module, Body) ),
            Rules),
    assert_all(Rules, Module),
    assert_all(Facts, Module).

theory_body([], _, true).
theory_body([Literal|Literals], Module, (Goal, Goals)) :-
    check_goal(Module, Literal),
    recursive(Module, Target, _, _),
    (   depth_bound(Module, _),
        Literal \== !,
        \+ reaches(Module, Literal, Target)
    ->  literal_goal(Module, Literal, Goal)
    ;   Goal = Literal
    ),
    theory_body(Literals, Module, Goals).

count_step(Head, MostSteps-MostCells) :-
    nb_getval(ilpmine_steps, Before),
    Steps is Before + 1,
    nb_setval(ilpmine_steps, Steps),
    (   Steps =< MostSteps, term_size(Head, Cells), Cells =< MostCells
    ->  true
    ;   throw(error(unfounded, _))
    ).

%!  outcome(+Module, +Goal, -Code) is det.
%   1 if the theory proves Goal, 0 if it fails, and 2 if it never ends or meets an error.
outcome(Module, Goal, Code) :-
    nb_setval(ilpmine_steps, 0),
    catch(( guarded_call(Module, Goal) -> Code = 0'1 ; Code = 0'0 ),
          Error,
          no_outcome(Error, Code)).

no_outcome(Error, 0'2) :-
    (   ( Error = error(_, _) ; Error = ilpmine_endless(_) ) -> true ; throw(Error) ).

%!  tentative(+Module, +Literal) is nondet.
%   The search's view of a literal that calls the theory: its ground answers, if it ends. The search
%   only proposes, so nothing is lost when a call that no rule will make goes wrong.
tentative(Module, Literal) :-
    Found = found([]),
    outcome(Module, ( findall(Literal, Module:Literal, All), nb_setarg(1, Found, All) ), _),
    arg(1, Found, Answers),
    msort(Answers, Sorted),
    member(Answer, Sorted),
    ground(Answer),
    Literal = Answer.

%!  theory_outcomes(+Module, +Examples, +Limit, -Codes) is det.
%   The outcome of each example. Limit is none, or Counted-Most to stop short once more than Most
%   of the first Counted examples are proved, or any has no outcome.
theory_outcomes(Module, Examples, Limit, text(Text)) :-
    outcomes(Examples, Module, Limit, Codes),
    string_codes(Text, Codes).

outcomes([], _, _, []).
outcomes([Example|Examples], Module, Limit, [Code|Codes]) :-
    outcome(Module, Module:Example, Code),
    (   still_within(Limit, Code, Left) -> outcomes(Examples, Module, Left, Codes) ; Codes = [] ).

still_within(none, _, none).
still_within(Counted-Most, Code, Later-Left) :-
    Code \== 0'2,
    Later is Counted - 1,
    (   Counted > 0, Code == 0'1 -> Left is Most - 1 ; Left = Most ),
    Left >= 0.

%!  rule_outcomes(+Module, +Clauses, +Examples, -Codes) is det.
%   Clause after clause, the outcome of each example when that clause makes the first step.
rule_outcomes(Module, Clauses, Examples, text(Text)) :-
    findall(Code,
            ( member([Head, Literals], Clauses),
              theory_body(Literals, Module, Body),
              member(Example, Examples),
              outcome(Module, ( Head = Example, Module:Body ), Code)
            ),
            Codes),
    string_codes(Text, Codes).
