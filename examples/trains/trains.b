% Which freight trains need an escort? An invented problem in the manner of Michalski's trains.
%
% The trains are simulated. Their labels follow two rules, which the learner should find:
% a car that carries fuel is directly ahead of an open one, or some car weighs 80 tonnes or more.

:- modeh(1, escorted(+train)).
:- modeb(*, has_car(+train, -car)).
:- modeb(1, ahead_of(+car, -car)).
:- modeb(1, cargo(+car, #cargo)).
:- modeb(1, open_top(+car)).
:- modeb(1, \+ open_top(+car)).
:- modeb(1, tonnes(+car, -weight)).
:- modeb(1, at_least(+weight, #weight)).

:- determination(escorted/1, has_car/2).
:- determination(escorted/1, ahead_of/2).
:- determination(escorted/1, cargo/2).
:- determination(escorted/1, open_top/1).
:- determination(escorted/1, (\+)/1).
:- determination(escorted/1, tonnes/2).
:- determination(escorted/1, at_least/2).

:- set(i, 3).
:- set(clauselength, 5).

:- [cars].

has_car(Train, Car) :- car(Car, Train, _, _, _, _).
cargo(Car, Cargo) :- car(Car, _, _, Cargo, _, _).
open_top(Car) :- car(Car, _, _, _, open, _).
tonnes(Car, Tonnes) :- car(Car, _, _, _, _, Tonnes).

ahead_of(Car, Next) :-
    car(Car, Train, Place, _, _, _),
    Behind is Place + 1,
    car(Next, Train, Behind, _, _, _).

% With the threshold unbound, a weight proposes itself. Otherwise the two are compared.
at_least(Weight, Threshold) :-
    (   var(Threshold) -> Threshold = Weight ; Weight >= Threshold ).
