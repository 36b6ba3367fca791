% The single entry point from Python. All files of this folder load into module ilpmine.

%!  request(+Serial, +GoalText, -Reply) is det.
%   Call the goal with one more argument, and reply with that argument as canonical text.
%   A reply starts with +, or with - for an error, or with ~ for one that a depth limit would cure.
%   Plain text is the one kind of value that crosses pyswip without loss.
request(Serial, GoalText, Reply) :-
    catch(setup_call_cleanup(nb_setval(ilpmine_serial, Serial),
                             run(GoalText, Reply),
                             nb_setval(ilpmine_serial, none)),
          Error,
          error_reply(Error, Reply)).

run(GoalText, Reply) :-
    term_string(Goal, GoalText),
    (   call(Goal, Result)
    ->  reply(Result, Reply)
    ;   functor(Goal, Name, _),
        refuse("the request ~q failed", [Name])
    ).

reply(text(Text), Reply) :- !,
    string_concat("+", Text, Reply).
reply(Term, Reply) :-
    format(string(Reply), "+~W", [Term, [quoted(true), ignore_ops(true)]]).

error_reply(needs_depth(Text), Reply) :- !,
    string_concat("~", Text, Reply).
error_reply(Error, Reply) :-
    error_text(Error, Text),
    string_concat("-", Text, Reply).

%!  interrupt(+Serial) is det.
%   Sent as a signal. One that arrives late must not stop the next request.
interrupt(Serial) :-
    (   nb_current(ilpmine_serial, Serial)
    ->  throw(ilpmine_interrupted)
    ;   true
    ).

%!  refuse(+Format, +Arguments)
%   Stop with a message for the user.
refuse(Format, Arguments) :-
    format(string(Text), Format, Arguments),
    throw(refused(Text)).

%!  refuse_at(+Place, +Error)
%   Stop with Error in words, led by the place where it arose.
refuse_at(_, ilpmine_interrupted) :- !,
    throw(ilpmine_interrupted).
refuse_at(Place, Error) :-
    error_text(Error, Text),
    refuse("~w: ~w", [Place, Text]).

place(File:Line, Place) :-
    format(string(Place), "~w, line ~d", [File, Line]).

error_text(refused(Text), Text) :- !.
error_text(needs_depth(Text), Text) :- !.
error_text(ilpmine_endless(Limit), Text) :- !,
    format(string(Text), "it was stopped after ~D steps. Look for a loop; or pass --trust if it \c
                          really needs longer.", [Limit]).
error_text(error(existence_error(procedure, Indicator), _), Text) :- !,
    strip_module(Indicator, _, Plain),
    format(string(Text), "~q is not defined. Define it or correct the name.", [Plain]).
error_text(error(resource_error(_), _), Text) :- !,
    Text = "Prolog ran out of memory. Look for a recursion that never ends.".
error_text(error(Formal, _), Text) :-
    catch(phrase(prolog:translate_message(error(Formal, _)), Lines), _, fail),
    !,
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    normalize_space(string(Text), Printed).
error_text(Error, Text) :-
    format(string(Text), "it threw ~W", [Error, [quoted(true), max_depth(8)]]).

%!  named(+Term, -Text) is det.
%   Term for a message, with _ for each variable.
named(Term, Text) :-
    copy_term_nat(Term, Copy),
    term_variables(Copy, Variables),
    maplist(=('$VAR'('_')), Variables),
    format(string(Text), "~W", [Copy, [quoted(true), numbervars(true), max_depth(12)]]).

%!  parse(+Text, -Term) is det.
parse(Text, Term) :-
    term_string(Term, Text, [module(ilpmine)]).
