% Write loaded predicates back out, as a program that plain SWI-Prolog loads without warnings.

%!  program_listing(+Module, +Part, +Except, -Reply) is det.
%   Part is bias (everything from the source that defines prune/1) or program (the rest).
%   Except lists the [Name, Arity] of predicates to leave out.
program_listing(Module, Part, Except, text(Text)) :-
    with_output_to(string(Text),
                   ( forall(( Part == program, repeated(Module, Directive) ),
                            portray_clause((:- Directive))),
                     forall(( defined(Module, Name, Arity, Where),
                              part(Module, Where, Part),
                              \+ memberchk([Name, Arity], Except)
                            ),
                            list_predicate(Module, Name, Arity))
                   )).

part(Module, Where, Part) :-
    (   Where = File:_,
        defined(Module, prune, 1, File:_)
    ->  Part = bias
    ;   Part = program
    ).

list_predicate(Module, Name, Arity) :-
    functor(Head, Name, Arity),
    nl,
    (   redefined(Module, Head)
    ->  portray_clause((:- redefine_system_predicate(Head)))
    ;   true
    ),
    (   predicate_property(Module:Head, number_of_clauses(0))
    ->  format(":- dynamic(~q).~n", [Name/Arity])
    ;   forall(rule(Module:Head, Clause), list_clause(Module, Clause))
    ).

list_clause(Module, Qualified) :-
    strip_module(Qualified, _, Clause),
    (   ground(Clause)
    ->  write_term(Clause, [quoted(true), fullstop(true), nl(true), module(ilpmine)])
    ;   unqualified(Module, Clause, Plain),
        portray_clause(Plain)
    ).

unqualified(Module, Term, Plain) :-
    (   \+ compound(Term)
    ->  Plain = Term
    ;   Term = Qualifier:Inner, Qualifier == Module
    ->  unqualified(Module, Inner, Plain)
    ;   compound_name_arguments(Term, Name, Arguments),
        maplist(unqualified(Module), Arguments, PlainArguments),
        compound_name_arguments(Plain, Name, PlainArguments)
    ).
