% The predicates of Aleph that backgrounds and hooks call.
%
% Each problem inherits them from a module of its own, so its own definitions come first.

:- dynamic helpers/2.  % Module, the module that it inherits from

open_helpers(Module) :-
    helpers(Module, _), !.
open_helpers(Module) :-
    atom_concat(Module, '_aleph', Helpers),
    set_module(Helpers:base(system)),
    dynamic([Helpers:setting/2, Helpers:hypothesis/3, Helpers:bottom/1,
             Helpers:example_saturated/1, Helpers:example/3]),
    forall(helper(Clause), assertz(Helpers:Clause)),
    add_import_module(Module, Helpers, start),
    assertz(helpers(Module, Helpers)).

%!  tell(+Module, +Fact, +Replaced) is det.
%   Let a helper answer with Fact, in place of its facts that match Replaced.
tell(Module, Fact, Replaced) :-
    forall(helpers(Module, Helpers), ( retractall(Helpers:Replaced), assertz(Helpers:Fact) )).

tell_settings(Module, Pairs, done) :-
    forall(member([Name, Value], Pairs), tell(Module, setting(Name, Value), setting(Name, _))).

tell_seed(Module, Example, Head, Literals, done) :-
    tell(Module, example_saturated(Example), example_saturated(_)),
    clause_of(Head, Literals, Bottom),
    tell(Module, bottom(Bottom), bottom(_)).

tell_examples(Module, Positives, Negatives, done) :-
    helpers(Module, Helpers),
    retractall(Helpers:example(_, _, _)),
    forall(( member(Class-Examples, [pos-Positives, neg-Negatives]),
             nth1(Number, Examples, Example)
           ),
           assertz(Helpers:example(Number, Class, Example))).

helper((aleph_setting(Name, Value) :- setting(Name, Value))).
helper((hypothesis(Head, Body, Label, _) :- hypothesis(Head, Body, Label))).

% Clauses, conjunctions and lists of literals.
helper((in(Where, Literal) :-
            (   Where == bottom -> bottom(Clause) ; Where \== false, Clause = Where ),
            clause_to_list(Clause, [First|Rest]),
            goals_to_list(First, Firsts),
            ( member(Literal, Firsts) ; member(Literal, Rest) ))).
helper((in(Goals, Literal, Others) :-
            goals_to_list(Goals, Literals),
            select(Literal, Literals, Rest),
            (   Rest == [] -> Others = true ; list_to_goals(Rest, Others) ))).
helper((goals_to_list(Goals, Literals) :-
            comma_list(Goals, All), exclude(==(true), All, Literals))).
helper((list_to_goals([First|Rest], Goals) :- comma_list(Goals, [First|Rest]), !)).
helper((clause_to_list(Clause, [Head|Literals]) :-
            (   Clause = (Head0 :- Body)
            ->  Head = Head0, goals_to_list(Body, Literals)
            ;   Head = Clause, Literals = []
            ))).
helper((list_to_clause([Head|Literals], (Head :- Body)) :-
            (   Literals == [] -> Body = true ; list_to_goals(Literals, Body) ))).
helper((goals_to_clause(Goals, Clause) :-
            (   Goals = (Head, Body) -> Clause = (Head :- Body) ; Clause = Goals ))).
helper((split_clause(Clause, Head, Body) :-
            (   Clause = (_ :- _) -> Clause = (Head :- Body) ; Head = Clause, Body = true ))).
helper((nlits(Clause, Count) :-
            (   Clause = (Head :- Body) -> Goals = (Head, Body) ; Goals = Clause ),
            comma_list(Goals, Literals), length(Literals, Count))).

% Lists. aleph_append/3 puts its second argument first.
helper((aleph_member(Item, List) :- member(Item, List))).
helper((aleph_member1(Item, List) :- memberchk(Item, List))).
helper((aleph_member2(Item, List) :- member(Other, List), Other == Item, !)).
helper((aleph_member3(Item, Low-High) :- between(Low, High, Item))).
helper((aleph_append(Back, Front, List) :- append(Front, Back, List))).
helper((aleph_reverse(List, Reversed) :- reverse(List, Reversed))).
helper((aleph_delete(Item, List, Rest) :- select(Item, List, Rest))).
helper((aleph_delete1(Item, List, Rest) :- selectchk(Item, List, Rest))).
helper((aleph_delete0(Item, List, Rest) :-
            (   selectchk(Item, List, Left) -> Rest = Left ; Rest = List ))).
helper((aleph_delete_all(Item, List, Rest) :- exclude(==(Item), List, Rest))).
helper((aleph_delete_list(Items, List, Rest) :- foldl(aleph_delete0, Items, List, Rest))).
helper((aleph_subset1(Items, List) :- subset(Items, List))).
helper((aleph_subsumes(Literals, Others) :-
            \+ \+ ( numbervars(Literals, 0, _), numbervars(Others, 0, _),
                    subset(Literals, Others) ))).

% Chance. A distribution is normal(Mean, Spread) or a list of Weight-Value.
helper((aleph_random(Number) :- Number is random_float)).
helper((random(Value, normal(Mean, Spread)) :-
            (   var(Value)
            ->  Value is Mean + Spread * sqrt(-2 * log(random_float)) * cos(2 * pi * random_float)
            ;   number(Value)
            ))).
helper((random(Value, [Pair|Pairs]) :-
            findall(Wait-Drawn,
                    ( member(Weight-Drawn, [Pair|Pairs]), Weight > 0,
                      Wait is -log(random_float) / Weight ),
                    Waits),
            (   var(Value) -> keysort(Waits, [_-Value|_]) ; memberchk(_-Value, Waits) ))).
