% What the covering strategy asks: examples, types, and the calls of a saturation.

%!  read_examples(+Module, +Text, +File, -Reply) is det.
%   Two lines: the examples in Text, and the line of each.
read_examples(Module, Text, File, text(Reply)) :-
    read_terms(Module, Text, File, Pairs),
    maplist(example(File), Pairs, Lines, Examples),
    format(string(Reply), "~W~n~w", [Examples, [quoted(true), ignore_ops(true)], Lines]).

%!  section_examples(+Module, +Class, -Reply) is det.
%   Two lines: the examples in the pos or neg sections of the background, and where each stands.
section_examples(Module, Class, text(Reply)) :-
    findall(Example-[File, Line],
            ( listed_example(Module, Class, Term, File:Line),
              example(File, Line-Term, _, Example)
            ),
            Pairs),
    pairs_keys_values(Pairs, Examples, Places),
    Options = [quoted(true), ignore_ops(true)],
    format(string(Reply), "~W~n~W", [Examples, Options, Places, Options]).

% A variable in an example stands for a value that occurs nowhere else.
example(File, Line-Term, Line, Term) :-
    (   callable(Term),
        Term \= (:- _),
        Term \= (_ :- _)
    ->  term_variables(Term, Variables),
        foldl(skolem, Variables, 0, _)
    ;   refuse("~w, line ~d: an example must be a plain fact, without :-. Negative examples \c
                go in the .n file or section.", [File, Line])
    ).

skolem('$skolem'(Number), Number, Next) :-
    Next is Number + 1.

%!  head_values(+Module, +Head, +Slots, +Examples, -Reply) is det.
%   Two lines: 1 or 0 for whether each example fits a head mode, and the slots of those that do.
head_values(_, Head, Slots, Examples, text(Reply)) :-
    findall(Rows, ( member(Example, Examples), findall(Slots, Head = Example, Rows) ), Tables),
    tables_reply(Tables, Reply).

%!  recalled(+Module, +Requests, -Reply) is det.
%   Like answers/6 for several literals, but only the first answers of each call, in Prolog's order.
recalled(Module, Requests, text(Reply)) :-
    findall(Rows,
            ( member(calls(Literal, Recall, Bound, Free, Keys), Requests),
              literal_goal(Module, Literal, Goal),
              member(Bound, Keys),
              watched(Module, Literal, first_answers(Recall, Free, Goal, Rows)),
              must_be_ground(Module, Literal, Rows)
            ),
            Tables),
    tables_reply(Tables, Reply).

first_answers(all, Free, Goal, Rows) :- !,
    findall(Free, Goal, Rows).
first_answers(Recall, Free, Goal, Rows) :-
    once(findnsols(Recall, Free, Goal, Rows)).

%!  type_values(+Module, +Type, -Values) is det.
%   Every value of a type, if the background lists them and they are few enough; else [].
type_values(Module, Type, Values) :-
    (   atom(Type),
        defined(Module, Type, 1, _),
        Goal =.. [Type, Value],
        check_goal(Module, Goal),
        Listing = findall(Value, limit(100_000, Module:Goal), All),
        catch(call_with_inference_limit(Listing, 5_000_000, Result), error(_, _), fail),
        Result \== inference_limit_exceeded,
        \+ length(All, 100_000),
        ground(All)
    ->  sort(All, Values)
    ;   Values = []
    ).
