% The shapes that a mined rule may take: one chain with at most one condition, or conditions alone.
%
% A literal's part follows from its mode, leaving aside the segment and any #constants:
%
%   no other argument            a condition on the segment     current_subtask(+segment, #subtask)
%   +point                       a property of a point          speed(+segment, +point, #level)
%   -point                       starts a chain; also usable as a property
%   +point, -point               a step from one point to another
%   -point, -point               a step that can also start a chain
%
% Each point of a chain has at most one property. The literal that starts the chain does not count,
% but no predicate describes the same point twice.

max_steps(3).
max_conditions_with_chain(1).
max_conditions_alone(2).

% Conditions that never join a chain. Each one that does multiplies the size of the search.
without_chain([for_subtask]).

% The same bias for learners that ask clause by clause, as Aleph does: prune/1 holds for a clause
% outside it. A literal's part shows in how many variables it has besides the head's.

prune((Head :- Body)) :-
    arg(1, Head, Example),
    bias_parts(Body, Example, Conditions, Chain),
    (   Chain \== [], without_chain(Names), bias_uses(Body, Names)
    ->  true
    ;   \+ bias_allows(Conditions, Chain)
    ).

bias_uses((Literal, Body), Names) :- !,
    ( bias_uses(Literal, Names) -> true ; bias_uses(Body, Names) ).
bias_uses(Literal, Names) :-
    functor(Literal, Name, _),
    bias_among(Name, Names).

bias_parts((Literal, Body), Example, Conditions, Chain) :- !,
    bias_parts(Body, Example, Conditions0, Chain0),
    bias_part(Literal, Example, Conditions0, Conditions, Chain0, Chain).
bias_parts(Literal, Example, Conditions, Chain) :-
    bias_part(Literal, Example, 0, Conditions, [], Chain).

bias_part(Literal, Example, Conditions0, Conditions, Chain0, Chain) :-
    term_variables(Example-Literal, [_|Points]),
    (   Points == []
    ->  Conditions is Conditions0 + 1,
        Chain = Chain0
    ;   Conditions = Conditions0,
        functor(Literal, Name, _),
        Chain = [Name-Points|Chain0]
    ).

bias_allows(Conditions, []) :- !,
    max_conditions_alone(Most),
    Conditions =< Most.
bias_allows(Conditions, [Name-Points|Literals]) :-
    max_conditions_with_chain(Most),
    Conditions =< Most,
    max_steps(Steps),
    (   Points = [Point]
    ->  bias_chain(Literals, Point, Point, Points, Steps, Name, [])
    ;   Points = [From, To],
        Steps > 0,
        Left is Steps - 1,
        bias_chain(Literals, From, To, Points, Left, [], [])
    ).

% bias_chain(Literals, First, Last, Points, StepsLeft, Starter, Described): Starter names the
% one-point literal that gave First, or is [].
bias_chain([], _, _, _, _, _, _).
bias_chain([Name-[Point]|Literals], First, Last, Points, Steps, Starter, Described) :-
    bias_among(Point, Points),
    \+ bias_among(Point, Described),
    Point-Name \== First-Starter,
    bias_chain(Literals, First, Last, Points, Steps, Starter, [Point|Described]).
bias_chain([_-[From, To]|Literals], First, Last, Points, Steps, Starter, Described) :-
    Steps > 0,
    Left is Steps - 1,
    (   From == Last
    ->  \+ bias_among(To, Points),
        bias_chain(Literals, First, To, [To|Points], Left, Starter, Described)
    ;   To == First,
        \+ bias_among(From, Points),
        (   Starter == []
        ->  Now = Described
        ;   \+ bias_among(First, Described),
            Now = [First|Described]
        ),
        bias_chain(Literals, From, Last, [From|Points], Left, [], Now)
    ).

bias_among(Term, [Other|Others]) :-
    (   Term == Other -> true ; bias_among(Term, Others) ).
