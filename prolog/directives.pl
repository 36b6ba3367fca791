% What each directive of a source does.

mode_or_determination(modeh(_, _)).
mode_or_determination(modeb(_, _)).
mode_or_determination(determination(_, _)).

% Declarations are only recorded here. Python acts on them, or refuses them by name.
declaration(Goal) :- mode_or_determination(Goal).
declaration(mode(_, _)).
declaration(set(_, _)).
declaration(aleph_set(_, _)).
declaration(noset(_)).
declaration(commutative(_)).
declaration(symmetric(_)).
declaration(lazy_evaluate(_)).
declaration(positive_only(_)).
declaration(abducible(_)).
declaration(model(_)).
declaration(Goal) :- command(Goal).

% The pack's commands take an argument for their result.
command(Goal) :-
    functor(Goal, Name, Arity),
    Arity =< 1,
    memberchk(Name, [induce, induce_cover, induce_max, induce_tree, induce_features, induce_modes,
                     induce_incremental, induce_constraints, induce_theory, induce_clauses,
                     read_all, rdhyp, sphyp, addgcws]).

section_start(begin_in_pos, pos).
section_start(begin_in_neg, neg).

% These change no answer. Using an undeclared arithmetic function is an error of its own.
harmless(style_check(_)).
harmless(no_style_check(_)).
harmless(encoding(_)).
harmless(module(_, _)).
harmless(source).
harmless(arithmetic_function(_)).
harmless(set_prolog_flag(Flag, _)) :-
    \+ current_prolog_flag(Flag, _).
harmless(endif).
harmless(set_random(_)).
harmless(use_rendering(_)).
harmless(end_bg).
harmless(aleph_read_all).
% What a script does with Aleph's result, which the command reports in its own way.
harmless(Goal) :-
    functor(Goal, Name, Arity),
    Arity =< 1,
    memberchk(Name, [halt, show, write_rules, sat, reduce]).

directive(Goal, _, _) :-
    var(Goal), !,
    refuse("a directive must not be a variable.", []).
directive((First, _), Source, Where) :-
    nonvar(First), command(First), \+ ground(First), !,  % The rest only handles its result.
    directive(First, Source, Where).
directive((First, Second), Source, Where) :-
    ( ground(First) ; declaration(First) ), !,
    directive(First, Source, Where),
    directive(Second, Source, Where).
directive(Goal, source(Module, _, _, _), Where) :-
    declaration(Goal), !,
    assertz(declared(Module, Goal, Where)),
    forall(( Goal = set(Name, Value) ; Goal = aleph_set(Name, Value) ),
           tell(Module, setting(Name, Value), setting(Name, _))).
directive(aleph, source(Module, _, _, _), Where) :- !,
    assertz(declared(Module, aleph, Where)),
    open_helpers(Module).
directive(Goal, source(Module, _, _, _), Where) :-
    section_start(Goal, Class), !,
    assertz(declared(Module, Goal, Where)),
    retractall(section(Module, _)),
    assertz(section(Module, Class)).
directive(Goal, source(Module, _, _, _), _) :-
    memberchk(Goal, [end_in_pos, end_in_neg, begin_bg]), !,
    retractall(section(Module, _)).
directive(Goal, source(Module, _, _, _), _) :-
    harmless(Goal),
    \+ has_clauses(Module, Goal), !.
directive(Goal, source(Module, _, _, _), Where) :-
    Goal =.. [Name, Specification],
    memberchk(Name, [dynamic, discontiguous, multifile]), !,
    forall(indicated(Specification, Head), define(Module, Head, Where)).
directive(table(Specification), source(Module, _, _, _), Where) :- !,
    forall(indicated(Specification, Head), define(Module, Head, Where)),
    table(Module:Specification),
    assertz(repeated(Module, table(Specification))).
directive(abolish(Specification), source(Module, _, _, _), Where) :- !,
    forall(indicated(Specification, Head),
           ( define(Module, Head, Where), retractall(Module:Head) )).
directive(redefine_system_predicate(Head), source(Module, _, _, _), Where) :- !,
    define(Module, Head, Where).
directive(op(Priority, Type, Names), source(Module, _, _, _), _) :- !,
    forall(( is_list(Names) -> member(Name, Names) ; Name = Names ),
           ( must_be(atom, Name), op(Priority, Type, Module:Name) )).
directive(set_prolog_flag(double_quotes, Value), source(Module, _, _, _), _) :- !,
    set_prolog_flag(Module:double_quotes, Value).
directive(set_prolog_flag(Flag, _), _, _) :- !,
    refuse("the flag ~q is not supported, as it would reach other problems too. Remove it.", [Flag]).
directive(use_module(library(Name), _), source(Module, _, _, _), _) :- !,
    use_library(Module, Name, _).
directive(Directive, source(_, Stream, _, _), Where) :-
    ( Directive = initialization(Goal) ; Directive = initialization(Goal, _) ), !,
    assertz(deferred(Stream, Goal, Where)).
directive(if(Goal), Source, _) :- !,
    branch(Goal, Source).
directive(Goal, Source, _) :-
    ( Goal = else ; Goal = elif(_) ), !,
    skip_to_endif(Source).
directive(Goal, source(Module, _, _, _), Where) :-
    % A script that runs Aleph stands for the command that it calls.
    helpers(Module, _),
    reached(Module, Goal, Calls),
    member(Name/Arity-_, Calls),
    \+ defined(Module, Name, Arity, _),
    functor(Called, Name, Arity),
    command(Called), !,
    assertz(declared(Module, Called, Where)).
directive(Goal, Source, _) :-
    (   holds(Goal, Source)
    ->  true
    ;   named(Goal, Text),
        refuse("the directive ~w failed. Correct or remove it.", [Text])
    ).

holds(Goal, source(Module, _, _, true)) :- !,
    once(Module:Goal).
holds(exists_source(library(Name)), _) :- !,
    exists_source(library(Name)).
holds(current_predicate(Indicator), source(Module, _, _, _)) :- !,
    current_predicate(Module:Indicator).
holds(Goal, source(Module, _, _, _)) :-
    check_safe(Module, Goal),
    limited(once(Module:Goal)).

indicated(Specification, _) :-
    var(Specification), !,
    instantiation_error(Specification).
indicated((First, Second), Head) :- !,
    ( indicated(First, Head) ; indicated(Second, Head) ).
indicated(List, Head) :-
    is_list(List), !,
    member(Specification, List),
    indicated(Specification, Head).
indicated(Name/Arity, Head) :- !,
    must_be(atom, Name),
    functor(Head, Name, Arity).
indicated(Specification, _) :-
    refuse("expected Name/Arity, found ~q.", [Specification]).

%!  use_library(+Module, +Name, -Done) is det.
%   Import one of SWI-Prolog's own libraries. The sandbox still checks each goal.
use_library(_, aleph, done) :- !.
use_library(Module, Name, done) :-
    format(atom(Path), "~w", [Name]),
    (   \+ sub_atom(Path, _, _, _, '..'),
        \+ is_absolute_file_name(Path),
        exists_source(library(Name))
    ->  use_module(Module:library(Name)),
        assertz(repeated(Module, use_module(library(Name))))
    ;   refuse("SWI-Prolog has no library(~q). Remove the line that loads it.", [Name])
    ).

% Conditional compilation: a branch that is not taken is read and dropped.

branch(Goal, Source) :-
    (   holds(Goal, Source)
    ->  true
    ;   skip_branch(Source, Stop),
        (   Stop = elif(Next) -> branch(Next, Source) ; true )
    ).

skip_to_endif(Source) :-
    skip_branch(Source, Stop),
    (   Stop == endif -> true ; skip_to_endif(Source) ).

skip_branch(Source, Stop) :-
    Source = source(Module, Stream, _, _),
    repeat,
    read_term(Stream, Term, [module(Module), syntax_errors(quiet)]),
    (   Term == end_of_file
    ->  refuse("this if has no endif.", [])
    ;   subsumes_term((:- if(_)), Term)
    ->  skip_to_endif(Source),
        fail
    ;   member(Stop, [else, elif(_), endif]),
        subsumes_term((:- Stop), Term),
        Term = (:- Stop)
    ),
    !.
