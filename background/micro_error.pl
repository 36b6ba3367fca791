% What `ilpmine mine` learns: which segments hold a micro-error.
% The labels are the examples. They never appear among the facts.
%
% Facts about each segment, for your own predicates. Times are seconds on the trace's clock.
%   segment(Segment, Participant, Session, Start, End)
%   next_segment(Segment, Next)        the following segment of the same session
%   task(Segment, Task)                where subtasks.csv has a task column

:- modeh(1, micro_error(+segment)).
