% What a hand does with which kind of object. A moment is a whole number, and those of a segment
% rise with time. Nothing here uses negation, so that one call can list all of a segment's actions.
%
% Facts:
%   moment(Segment, Moment, Hand, Start, End)        seconds on the trace's clock
%   visit(Segment, Moment, Object, Closeness, Pace)  at or near; slows, swerves or passes
%   contacts(Segment, Moment, Count)                 a visit's logged touches, if any are logged
%   carry(Segment, Moment, Object)                   the hand takes it along from there
%   holding(Segment, Moment, Object)                 the hand has it already
%   heading(Segment, Moment, Object)                 the hand was on its way there, and turns
%   logged(Segment, Moment, Event, Kind, Object)     any other event: look or other; '' for no object
%   needs(Segment, Object)
%   need(Segment, Object, Ahead, Behind)             segments until and since it is needed; -1: never
%   need_unknown(Segment, Object)                    where the segment's needs are not known
%   object_place(Session, Object, X, Y, Z, Radius)
%   corner(Segment, Moment, Point)                   the nearest point of that hand's speed

:- modeb(*, action(+segment, -moment, #action, #role)).
:- modeb(*, then_action(+segment, +moment, -later, #action, #role)).
:- modeb(1, speed_from(+segment, +moment, -point)).

% What an object is to a segment.

object_role(Segment, Object, needed) :- need(Segment, Object, 0, _).
object_role(Segment, Object, wrong) :- need(Segment, Object, Ahead, _), Ahead =\= 0.
object_role(Segment, Object, needed_next) :- need(Segment, Object, 1, _).
object_role(Segment, Object, needed_later) :- need(Segment, Object, Ahead, _), Ahead > 0.
object_role(Segment, Object, used) :- need(Segment, Object, _, Behind), Behind > 0.
object_role(Segment, Object, never_needed) :- need(Segment, Object, -1, -1).
object_role(Segment, Object, named(Object)) :- need_unknown(Segment, Object).

% What a hand does with an object.

touches(Segment, Moment, Object) :-
    contacts(Segment, Moment, Count), Count > 0,
    visit(Segment, Moment, Object, _, _).

touches_again(Segment, Moment, Object) :-
    contacts(Segment, Moment, Count), Count > 1,
    visit(Segment, Moment, Object, _, _).
touches_again(Segment, Moment, Object) :-
    touches(Segment, Moment, Object),
    touches(Segment, Earlier, Object), Earlier < Moment.

visits(Segment, Moment, Object) :- visit(Segment, Moment, Object, at, _).
visits(Segment, Moment, Object) :- touches(Segment, Moment, Object).

visits_or_nears(Segment, Moment, Object) :- visit(Segment, Moment, Object, _, _).

returns_to(Segment, Moment, Object) :-
    visits(Segment, Moment, Object),
    visits(Segment, Earlier, Object), Earlier < Moment.

slows_without_touch(Segment, Moment, Object) :-
    contacts(Segment, Moment, 0),
    visit(Segment, Moment, Object, _, slows).

stops_short_of(Segment, Moment, Object) :- visit(Segment, Moment, Object, near, slows).

brings_to(Segment, Moment, Object) :-
    holding(Segment, Moment, _),
    visit(Segment, Moment, Object, _, _).

does(Segment, Moment, touches, Object) :- touches(Segment, Moment, Object).
does(Segment, Moment, touches_again, Object) :- touches_again(Segment, Moment, Object).
does(Segment, Moment, visits, Object) :- visits(Segment, Moment, Object).
does(Segment, Moment, visits_or_nears, Object) :- visits_or_nears(Segment, Moment, Object).
does(Segment, Moment, returns_to, Object) :- returns_to(Segment, Moment, Object).
does(Segment, Moment, slows_without_touch, Object) :- slows_without_touch(Segment, Moment, Object).
does(Segment, Moment, stops_short_of, Object) :- stops_short_of(Segment, Moment, Object).
does(Segment, Moment, brings_to, Object) :- brings_to(Segment, Moment, Object).
does(Segment, Moment, carries, Object) :- carry(Segment, Moment, Object).
does(Segment, Moment, turns_from, Object) :- heading(Segment, Moment, Object).
does(Segment, Moment, looks_at, Object) :- logged(Segment, Moment, _, look, Object).
does(Segment, Moment, logs(Event), Object) :- logged(Segment, Moment, Event, other, Object).

% What rules are made of: an action, the plain one that follows it, and the speed from there on.

action(Segment, Moment, Action, Role) :-
    does(Segment, Moment, Action, Object),
    object_role(Segment, Object, Role).
action(Segment, Moment, logs(Event), nothing) :-
    logged(Segment, Moment, Event, other, '').

then_action(Segment, Moment, Later, Action, Role) :-
    out_of_the_ordinary(Segment, Moment),
    Later is Moment + 1,
    member(Action, [touches, visits, looks_at]),
    does(Segment, Later, Action, Object),
    member(Role, [needed, wrong, named(_)]),
    object_role(Segment, Object, Role).

speed_from(Segment, Moment, Point) :-
    out_of_the_ordinary(Segment, Moment),
    corner(Segment, Moment, Point).

% Every segment goes to what it needs, so chains from there would only enlarge the search.
out_of_the_ordinary(Segment, Moment) :-
    member(Action, [visits_or_nears, turns_from, looks_at, logs(_)]),
    does(Segment, Moment, Action, Object),
    member(Role, [wrong, named(_)]),
    object_role(Segment, Object, Role).
out_of_the_ordinary(Segment, Moment) :-
    logged(Segment, Moment, _, other, '').

wording(action(_, _, Action, Role), Words) :- action_wording(Action, Role, Words).
wording(then_action(_, _, _, Action, Role), Words) :- action_wording(Action, Role, Words).
wording(speed_from(_, _, _), '').

action_wording(logs(Event), nothing, ['the application logs “', Event, '”']).
action_wording(logs(Event), Role, ['the application logs “', Event, '” for ', Object]) :-
    role_words(Role, Object).
action_wording(looks_at, Role, ['the participant looks at ', Object]) :-
    role_words(Role, Object).
action_wording(Action, Role, [Hand, ' ', Before, ' ', Object, After]) :-
    hand_words(Hand),
    action_words(Action, Before, After),
    role_words(Role, Object).

action_words(touches, touches, '').
action_words(touches_again, touches, ' more than once').
action_words(visits, 'goes to', '').
action_words(visits_or_nears, 'goes to or near', '').
action_words(returns_to, 'returns to', '').
action_words(slows_without_touch, 'slows near', ' and leaves without touching it').
action_words(stops_short_of, 'slows just short of', '').
action_words(brings_to, 'takes what it holds to or near', '').
action_words(carries, carries, '').
action_words(turns_from, 'heads for', ' and turns away').

role_words(needed, 'an object that the subtask needs').
role_words(wrong, 'a wrong object (one that the subtask does not need)').
role_words(needed_next, 'a wrong object that the next subtask needs').
role_words(needed_later, 'a wrong object that a later subtask needs').
role_words(used, 'a wrong object that an earlier subtask used').
role_words(never_needed, 'a wrong object that no subtask needs').
role_words(named(Object), Words) :- atomic_list_concat(['“', Object, '”'], Words).
