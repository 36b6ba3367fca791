% What `ilpmine attention` puts into sentences: which windows of a signal a viewer marks.
% A window is a segment, described by the shapes of one_signal.pl or several_signals.pl. A lasting
% change cannot be seen from inside one window, so it is a fact of its own.
%
% Facts:
%   series_changes(Segment, Kind)      `ilpmine changes` finds one here: level, trend, spread, shape

:- modeh(1, attends(+segment)).
:- modeb(*, series_changes(+segment, #kind)).

wording(series_changes(_, Kind), ['the series changes its ', Kind, ' there']).
