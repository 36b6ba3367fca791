% A switch is a change of task, such as from toast to coffee.

:- modeb(1, after_task_switch(+segment)).
:- modeb(1, before_task_switch(+segment)).

task_switch(Before, After) :-
    next_segment(Before, After),
    task(Before, Old),
    task(After, New),
    Old \== New.

after_task_switch(Segment) :-
    next_segment(Previous, Segment),
    task_switch(Previous, Segment).

before_task_switch(Segment) :-
    task_switch(Segment, _).

wording(after_task_switch(_), 'the participant has just switched task').
wording(before_task_switch(_), 'the participant is about to switch task').
