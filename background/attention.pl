% What `ilpmine attention` puts into sentences: which windows of a signal a viewer marks.
% A window is a segment, described by the shapes of one_signal.pl or several_signals.pl.

:- modeh(1, attends(+segment)).
