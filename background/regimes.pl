% What `ilpmine changes` puts into sentences: which windows lie on one side of a change.
% A window is a segment, described by the shapes of one_signal.pl.

:- modeh(1, on_this_side(+segment)).
