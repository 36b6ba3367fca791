% Load a problem into a module of its own.
%
% consult/1 is not used: it only prints errors and carries on, runs any directive, and takes three
% times as long over facts.

:- dynamic
    defined/4,      % Module, Name, Arity, File:Line or facts
    declared/3,     % Module, Declaration, File:Line
    repeated/2,     % Module, a directive that an exported program needs too
    section/2,      % Module, the class (pos or neg) of the examples being read
    listed_example/4,  % Module, Class, Example, File:Line
    deferred/3.     % Stream, Goal, File:Line

open_problem(Module, Guarded, done) :-
    set_module(Module:base(system)),
    op(500, fy, Module:(#)),
    op(500, fy, Module:(*)),
    op(900, xfy, Module:because),
    (   Guarded == true
    ->  assertz(guarded(Module))
    ;   true
    ).

close_problem(Module, done) :-
    forget_tables(Module),
    forall(( ( Owner = Module ; helpers(Module, Owner) ),
             current_predicate(_, Owner:Head),
             \+ predicate_property(Owner:Head, imported_from(_)),
             predicate_property(Owner:Head, dynamic)
           ),
           retractall(Owner:Head)),
    forall(( member(Name/Arity, [defined/4, declared/3, repeated/2, section/2, listed_example/4,
                                 guarded/1, redefined/2, depth_bound/2, helpers/2, recursive/4,
                                 given/2, dependent/3, constrained_target/2, lazy_mode/6]),
             functor(Record, Name, Arity),
             arg(1, Record, Module)
           ),
           retractall(Record)).

forget_tables(Module) :-
    (   repeated(Module, table(_))
    ->  abolish_module_tables(Module)
    ;   true
    ).

%!  clear_facts(+Module, +Predicates, -Done) is det.
%   Keep each [Name, Arity] for measured data, with no facts yet.
clear_facts(Module, Predicates, done) :-
    forall(member([Name, Arity], Predicates), clear_predicate(Module, Name, Arity)),
    forget_tables(Module).

clear_predicate(Module, Name, Arity) :-
    (   defined(Module, Name, Arity, File:Line)
    ->  refuse("~w, line ~d: ~q holds the measured data. Give your predicate another name.",
               [File, Line, Name/Arity])
    ;   functor(Head, Name, Arity),
        define(Module, Head, facts),
        retractall(Module:Head)
    ).

add_facts(Module, Facts, done) :-
    assert_all(Facts, Module).

assert_all([], _).
assert_all([Fact|Facts], Module) :-
    assertz(Module:Fact),
    assert_all(Facts, Module).

%!  open_source(+Text, +Alias, -Done) is det.
open_source(Text, Alias, done) :-
    open_string(Text, Stream),
    set_stream(Stream, alias(Alias)).

close_source(Alias, done) :-
    retractall(deferred(Alias, _, _)),
    close(Alias).

%!  load(+Module, +Stream, +File, +Trusted, -Status) is det.
%   Load up to the end (Status is done) or up to a directive that names other files (Status is
%   consult(Files, Line)). Python then finds, decodes and loads those, and calls again.
load(Module, Stream, File, Trusted, Status) :-
    Source = source(Module, Stream, File, Trusted),
    repeat,
    next_term(Module, Stream, File, Term, Line),
    (   Term == end_of_file
    ->  forall(retract(deferred(Stream, Goal, Where)), run_deferred(Goal, Source, Where)),
        Status = done
    ;   is_further_fact(Module, Term)
    ->  assertz(Module:Term),
        fail
    ;   consults(Term, Files)
    ->  Status = consult(Files, Line)
    ;   catch(load_term(Term, Source, File:Line), Error, load_error(File:Line, Error)),
        fail
    ),
    !.

% Nearly every term of a large background, which needs none of the checks of load_term/3.
is_further_fact(Module, Term) :-
    compound(Term),
    compound_name_arity(Term, Name, Arity),
    defined(Module, Name, Arity, _),
    \+ section(Module, _),
    \+ mode_or_determination(Term).

run_deferred(Goal, Source, Where) :-
    catch(directive(Goal, Source, Where), Error, load_error(Where, Error)).

load_error(Where, Error) :-
    place(Where, Place),
    refuse_at(Place, Error).

next_term(Module, Stream, File, Term, Line) :-
    catch(read_term(Stream, Term, [module(Module), term_position(Position)]),
          error(syntax_error(What), stream(_, ErrorLine, _, _)),
          syntax_error_at(Stream, File, ErrorLine, What)),
    stream_position_data(line_count, Position, Line).

% An unclosed comment is reported at line 0.
syntax_error_at(Stream, File, Reported, What) :-
    (   Reported > 0 -> Line = Reported ; line_count(Stream, Line) ),
    load_error(File:Line, error(syntax_error(What), _)).

%!  read_terms(+Module, +Text, +File, -Terms) is det.
%   Terms holds Line-Term for each term of Text.
read_terms(Module, Text, File, Terms) :-
    setup_call_cleanup(open_string(Text, Stream),
                       stream_terms(Module, Stream, File, Terms),
                       close(Stream)).

stream_terms(Module, Stream, File, Terms) :-
    next_term(Module, Stream, File, Term, Line),
    (   Term == end_of_file
    ->  Terms = []
    ;   Terms = [Line-Term|Rest],
        stream_terms(Module, Stream, File, Rest)
    ).

consults(Term, Files) :-
    nonvar(Term),
    Term = (:- Goal),
    ground(Goal),
    phrase(consulted(Goal), Files).

consulted((First, Second)) --> !, consulted(First), consulted(Second).
consulted([File|Files]) --> !, files([File|Files]).
consulted(Goal) -->
    { Goal =.. [Name, Files],
      memberchk(Name, [consult, reconsult, ensure_loaded, include, use_module, compile])
    },
    files(Files).

files([]) --> !.
files([File|Files]) --> !, files(File), files(Files).
files(-File) --> !, files(File).
files(library(Name)) --> !, [library(Name)].
files(Path) --> { format(atom(File), "~w", [Path]) }, [File].

load_term(Term, _, _) :-
    \+ callable(Term), !,
    named(Term, Text),
    refuse("~w is not a clause.", [Text]).
load_term((:- Goal), Source, Where) :- !,
    directive(Goal, Source, Where).
load_term((?- Goal), Source, Where) :- !,
    directive(Goal, Source, Where).
load_term(Term, source(Module, _, _, _), Where) :-
    section(Module, Class), !,
    assertz(listed_example(Module, Class, Term, Where)).
load_term((Head --> Body), Source, Where) :- !,
    dcg_translate_rule((Head --> Body), Clause),
    load_term(Clause, Source, Where).
load_term((Head :- Body), Source, Where) :-
    ( Head == false ; Head == aleph_false ), !,
    load_term((violated_constraint :- Body), Source, Where).
load_term(Term, source(Module, _, _, _), Where) :-
    mode_or_determination(Term), !,
    assertz(declared(Module, Term, Where)).
load_term(Clause, source(Module, _, _, _), Where) :-
    clause_head(Clause, Head),
    define(Module, Head, Where),
    assertz(Module:Clause).

clause_head((Head :- _), Head) :- !.
clause_head((Left => _), Head) :- !,
    (   Left = (Head, _) -> true ; Head = Left ).
clause_head(Head, Head).

define(Module, Head, Where) :-
    functor(Head, Name, Arity),
    (   defined(Module, Name, Arity, _)
    ->  true
    ;   undefinable(Name/Arity, Why)
    ->  refuse(Why, [])
    ;   functor(General, Name, Arity),
        (   current_predicate(system:Name/Arity)
        ->  redefine_system_predicate(Module:General),
            assertz(redefined(Module, General))
        ;   true
        ),
        dynamic(Module:Name/Arity),
        assertz(defined(Module, Name, Arity, Where))
    ).

undefinable((:)/2, "clauses for other modules are not supported. Remove the module prefix.").
undefinable((',')/2, "this clause has no head. Look for a full stop in place of a comma above.").
undefinable((;)/2, "this clause has no head. Look for a full stop in place of a comma above.").
undefinable('[|]'/2, "a list is not a clause. To load files, start the line with :-").
undefinable(term_expansion/2, "term_expansion/2 is not supported. Write the clauses out.").
undefinable(goal_expansion/2, "goal_expansion/2 is not supported. Write the goals out.").

declarations(Module, Declarations) :-
    findall([Term, File, Line], declared(Module, Term, File:Line), Declarations).
