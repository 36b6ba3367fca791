% Answer the calls that the search needs.

%!  literal_kind(+Module, +Literal, -Kind) is det.
%   How a literal can be asked:
%     undefined
%     facts      ground facts, which can be fetched in one sweep
%     relation   binding more arguments only filters its answers
%     procedure  anything else, such as a threshold test: each call has to be made as it stands
literal_kind(Module, Literal, Kind) :-
    (   is_dependent(Module, Literal)
    ->  check_goal(Module, Literal),
        Kind = procedure
    ;   undefined(Module, Literal)
    ->  Kind = undefined
    ;   only_facts(Module, Literal),
        functor(Literal, Name, Arity),
        ( defined(Module, Name, Arity, facts) ; \+ ( Module:Literal, \+ ground(Literal) ) )
    ->  Kind = facts
    ;   check_goal(Module, Literal),
        (   relation(Literal, Module, [], _) -> Kind = relation ; Kind = procedure )
    ).

undefined(Module, Literal) :-
    \+ predicate_property(Module:Literal, defined), !.
undefined(Module, Literal) :-
    predicate_property(Module:Literal, dynamic),
    \+ only_facts(Module, Literal),
    \+ \+ clause(Module:Literal, throw(error(_, ilpmine_stub))).

only_facts(Module, Literal) :-
    functor(Literal, Name, Arity),
    defined(Module, Name, Arity, _),
    predicate_property(Module:Literal, number_of_rules(0)).

relation(Goal, _, _, _) :-
    var(Goal), !,
    fail.
relation(Goal, Module, Seen0, Seen) :-
    ( Goal = (First, Second) ; Goal = (First ; Second) ), !,
    relation(First, Module, Seen0, Seen1),
    relation(Second, Module, Seen1, Seen).
relation(Goal, Module, Seen0, Seen) :-
    functor(Goal, Name, Arity),
    (   ( only_facts(Module, Goal) ; memberchk(Name/Arity, Seen0) )
    ->  Seen = Seen0
    ;   defined(Module, Name, Arity, _)
    ->  functor(Head, Name, Arity),
        \+ predicate_property(Module:Head, ssu),
        findall(Body, clause(Module:Head, Body), Bodies),
        foldl(relation_in(Module), Bodies, [Name/Arity|Seen0], Seen)
    ;   % Arithmetic on an unbound argument is an error, never a different answer.
        memberchk(Name/Arity, [true/0, (=)/2, (is)/2, (<)/2, (>)/2, (=<)/2, (>=)/2, (=:=)/2,
                               (=\=)/2, between/3, member/2, nth0/3, nth1/3, succ/2]),
        Seen = Seen0
    ).

relation_in(Module, Body, Seen0, Seen) :-
    relation(Body, Module, Seen0, Seen).

%!  sweep(+Module, +Literal, +Variables, -Cells) is det.
%   The values of Variables in every fact, row after row.
sweep(Module, Literal, Variables, Cells) :-
    findall(Variables, Module:Literal, Rows),
    flat_rows(Rows, Cells, []).

%!  answers(+Module, +Literal, +Bound, +Free, +Keys, -Reply) is det.
%   For each key (a list of values for Bound), the distinct values of Free. The reply has two lines:
%   how many answers each key has, and all their cells.
answers(Module, Literal, Bound, Free, Keys, text(Reply)) :-
    literal_goal(Module, Literal, Goal),
    (   % Watching each call costs more than most calls do, so that is kept for finding a fault.
        catch(watched(Module, Literal, distinct_rows(Keys, Bound, Free, Goal, Tables)),
              refused(_), fail),
        ground(Tables)
    ->  true
    ;   findall(Rows,
                ( member(Bound, Keys),
                  watched(Module, Literal, distinct_rows([Bound], Bound, Free, Goal, [Rows])),
                  must_be_ground(Module, Literal, Rows)
                ),
                Tables)
    ),
    tables_reply(Tables, Reply).

%!  leading_fact(+Module, +Literal, +Example, -Reply) is det.
%   [Name, Arity, Position, Rest] if the literal's one clause looks the example up in some facts,
%   at that position, and the Rest of it never mentions the example again. Otherwise none.
leading_fact(Module, Literal, Example, Reply) :-
    (   after_fact(Module, Literal, Example, Fact, Position, _, Rest)
    ->  functor(Fact, Name, Arity),
        format(atom(Text), "~k", [Rest]),
        Reply = [Name, Arity, Position, Text]
    ;   Reply = none
    ).

%!  answers_after_fact(+Module, +Literal, +Example, +Free, +Cases, -Reply) is det.
%   Like answers/6, for each case: the values of that fact's other arguments.
answers_after_fact(Module, Literal, Example, Free, Cases, text(Reply)) :-
    after_fact(Module, Literal, Example, _, _, Case, Rest),
    watched(Module, Literal, distinct_rows(Cases, Case, Free, Module:Rest, Tables)),
    must_be_ground(Module, Literal, Tables),
    tables_reply(Tables, Reply).

after_fact(Module, Literal, Example, Fact, Position, Case, Rest) :-
    predicate_property(Module:Literal, number_of_clauses(1)),
    clause(Module:Literal, (Fact, Rest)),
    Fact =.. [_|Arguments],
    term_variables(Fact, Variables),
    Variables == Arguments,
    nth0(Position, Arguments, Argument, Case),
    Argument == Example,
    Case \== [],
    Literal =.. [_, _|Others],
    term_variables(Others-Rest, Later),
    \+ ( member(Variable, Later), Variable == Example ),
    !.

tables_reply(Tables, Reply) :-
    flat_tables(Tables, Counts, Cells),
    list_text(Counts, First),
    list_text(Cells, Second),
    atomics_to_string([First, Second], "\n", Reply).

% Joining is ten times as fast as writing, and gives the same text unless a cell needs quotes.
list_text(Cells, Text) :-
    sort(Cells, Distinct),
    (   maplist(is_bare, Distinct)
    ->  atomics_to_string(Cells, ",", Inner),
        atomics_to_string(["[", Inner, "]"], "", Text)
    ;   format(string(Text), "~W", [Cells, [quoted(true), ignore_ops(true)]])
    ).

is_bare(Cell) :-
    (   atom(Cell)
    ->  atom_length(Cell, Length),
        write_length(Cell, Length, [quoted(true)])
    ;   integer(Cell)
    ).

distinct_rows(Keys, Bound, [], Goal, Tables) :- !,
    findall(Rows, ( member(Bound, Keys), ( Goal -> Rows = [[]] ; Rows = [] ) ), Tables).
distinct_rows(Keys, Bound, Free, Goal, Tables) :-
    findall(Rows, ( member(Bound, Keys), findall(Free, Goal, Found), sort(Found, Rows) ), Tables).

must_be_ground(_, _, Answers) :-
    ground(Answers), !.
must_be_ground(Module, Literal, _) :-
    goal_error(Module, Literal,
               refused("an answer leaves a - or # argument unbound. Give it a value in every clause.")).

flat_tables([], [], []).
flat_tables([Rows|Tables], [Count|Counts], Cells) :-
    (   Rows == [] -> Count = 0, Rest = Cells
    ;   Rows == [[]] -> Count = 1, Rest = Cells
    ;   length(Rows, Count), flat_rows(Rows, Cells, Rest)
    ),
    flat_tables(Tables, Counts, Rest).

flat_rows([], Cells, Cells).
flat_rows([Row|Rows], Cells, Rest) :-
    flat_row(Row, Cells, Tail),
    flat_rows(Rows, Tail, Rest).

flat_row([], Tail, Tail).
flat_row([Cell|Row], [Cell|Cells], Tail) :-
    flat_row(Row, Cells, Tail).

%!  canonical(+Module, +Terms, -Terms) is det.
%   Python compares terms by the text that Prolog gives them.
canonical(_, Terms, Terms).

%!  clause_arguments(+Module, +Names, -Lists) is det.
%   For each unary predicate, the argument in the head of each of its clauses.
clause_arguments(Module, Names, Lists) :-
    findall(Arguments,
            ( member(Name, Names),
              Head =.. [Name, Argument],
              findall(Argument, clause(Module:Head, _), Arguments)
            ),
            Lists).
