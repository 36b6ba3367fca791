% How rules become sentences. wording(Literal, Words) gives one literal's phrase, as text or as
% a list of parts. A phrase that opens with the same signal as the one before it drops that part.
%
% Facts, from the fitted bins:
%   signal_words(Signal, Subject)
%   range_words(Signal, Quantity, Bin, Range)        Quantity is level, change or span

phrase_parts(Literal, Parts) :-
    wording(Literal, Words),
    (   is_list(Words) -> List = Words ; List = [Words] ),
    findall(Part, (member(Word, List), atomic_list_concat([Word], Part)), Parts).

level_wording(Signal, Level, [Subject, ' is ', Words, ' (', Range, ')']) :-
    signal_words(Signal, Subject),
    level_words(Level, Words),
    range_words(Signal, level, Level, Range).

step_wording(Signal, steady, Span, [Subject, ' holds steady ', Time]) :-
    signal_words(Signal, Subject),
    range_words(Signal, span, Span, Time).
step_wording(Signal, Change, Span, [Subject, ' ', Words, ' (', Size, ') ', Time]) :-
    signal_words(Signal, Subject),
    change_words(Change, Words),
    range_words(Signal, change, Change, Size),
    range_words(Signal, span, Span, Time).

level_words(low, low).
level_words(middle, moderate).
level_words(high, high).

change_words(small_rise, 'rises slightly').
change_words(moderate_rise, 'rises moderately').
change_words(large_rise, 'rises sharply').
change_words(small_fall, 'falls slightly').
change_words(moderate_fall, 'falls moderately').
change_words(large_fall, 'falls sharply').
