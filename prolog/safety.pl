% Keep users' programs from touching the machine or running for ever.

:- dynamic
    guarded/1,      % Module holds code that is not trusted
    redefined/2,    % Module, the head of a built-in that it defines for itself
    depth_bound/2.  % Module, the proof depth at which a body literal fails

inference_limit(50_000_000).

set_depth(Module, Depth, done) :-
    retractall(depth_bound(Module, _)),
    assertz(depth_bound(Module, Depth)).

%!  check_goal(+Module, +Goal) is det.
%   In a guarded module, refuse a goal that can reach anything unsafe.
check_goal(Module, Goal) :-
    (   guarded(Module),
        \+ only_facts(Module, Goal)
    ->  catch(check_safe(Module, Goal), Error, goal_error(Module, Goal, Error))
    ;   true
    ).

check_safe(Module, Goal) :-
    load_sandbox,
    % The sandbox trusts ISO built-ins by name, so a problem's own versions are checked apart.
    forall(( Checked = Goal
           ; redefined(Module, Head),
             predicate_property(system:Head, iso),
             clause(Module:Head, Checked)
           ),
           check_reachable(Module, Checked)).

check_reachable(Module, Goal) :-
    catch(sandbox:safe_goal(Module:Goal), error(Formal, Context), true),
    (   var(Formal)
    ->  true
    ;   Formal = existence_error(procedure, Module:Missing)
    ->  fail_when_called(Module, Missing),
        check_reachable(Module, Goal)
    ;   unsafe_text(Formal, Context, Text),
        refuse("it ~w, which the sandbox does not allow. Remove the call, or pass --trust \c
                if you trust this file.", [Text])
    ).

% Real problems mention undefined predicates on paths that never run.
fail_when_called(Module, Goal) :-
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    Stub = throw(error(existence_error(procedure, Name/Arity), ilpmine_stub)),
    assertz(Module:(Head :- Stub)).

% Names the call that the user wrote, not what a library predicate goes on to call.
unsafe_text(permission_error(_, _, Goal), sandbox(_, Callers), Text) :-
    reverse([Goal|Callers], Path),
    member(Step, Path),
    strip_module(Step, Module, Called),
    functor(Called, Name, Arity),
    \+ defined(Module, Name, Arity, _),
    \+ predicate_property(Module:Called, meta_predicate(_)),
    !,
    format(string(Text), "calls ~q", [Name/Arity]).
unsafe_text(permission_error(_, _, Goal), _, Text) :- !,
    strip_module(Goal, _, Called),
    functor(Called, Name, Arity),
    format(string(Text), "calls ~q", [Name/Arity]).
unsafe_text(_, _, "calls a goal that is not known until it runs").

load_sandbox :-
    current_predicate(sandbox:safe_goal/1), !.
load_sandbox :-
    use_module(library(sandbox), []),
    % Printing is harmless, since all output goes to standard error.
    open_string("sandbox:safe_primitive(system:write(_)).
                 sandbox:safe_primitive(system:writeq(_)).
                 sandbox:safe_primitive(ilpmine:count_step(_, _)).
                 sandbox:safe_primitive(system:nl).
                 sandbox:safe_primitive(system:tab(_)).", Stream),
    load_files(ilpmine_printing, [stream(Stream)]),
    close(Stream).

%!  limited(:Goal) is semidet.
%   Call Goal once, and stop it if it seems never to end.
limited(Goal) :-
    inference_limit(Limit),
    call_with_inference_limit(Goal, Limit, Result),
    !,
    (   Result == inference_limit_exceeded
    ->  throw(ilpmine_endless(Limit))
    ;   true
    ).

%!  watched(+Module, +Literal, :Goal) is semidet.
%   Call Goal, which works on Literal, once. Errors name the literal and its definition.
watched(Module, Literal, Goal) :-
    catch(guarded_call(Module, Goal), Error, goal_error(Module, Literal, Error)).

guarded_call(Module, Goal) :-
    (   guarded(Module) -> limited(Goal) ; once(Goal) ).

goal_error(Module, Literal, Error) :-
    named(Literal, Text),
    functor(Literal, Name, Arity),
    (   defined(Module, Name, Arity, File:Line)
    ->  format(string(Place), "~w, line ~d: in ~w", [File, Line, Text])
    ;   format(string(Place), "In ~w", [Text])
    ),
    (   ends_with_depth(Module, Literal, Error)
    ->  format(string(Message), "~w: the recursion never ends.", [Place]),
        throw(needs_depth(Message))
    ;   refuse_at(Place, Error)
    ).

% A recursion such as linked(X, Y) :- linked(Y, X) has answers, and ends under Aleph's default depth.
ends_with_depth(Module, Literal, Error) :-
    ( Error = ilpmine_endless(_) ; Error = error(resource_error(_), _) ), !,
    \+ depth_bound(Module, _),
    Bounded = ( call_with_depth_limit(Module:Literal, 10, Reached), integer(Reached) ),
    catch(call_with_inference_limit(Bounded, 1_000_000, Result), error(_, _), fail),
    Result \== inference_limit_exceeded,
    !.

%!  literal_goal(+Module, +Literal, -Goal) is det.
%   The goal that proves one body literal, within the problem's depth if it sets one.
literal_goal(Module, Literal, Goal) :-
    (   is_dependent(Module, Literal)
    ->  Goal = tentative(Module, Literal)
    ;   depth_bound(Module, Depth),
        \+ only_facts(Module, Literal)
    ->  Goal = ( call_with_depth_limit(Module:Literal, Depth, Reached), integer(Reached) )
    ;   Goal = Module:Literal
    ).
