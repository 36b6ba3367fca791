:- modeb(1, lunges(+segment)).
lunges(Segment) :- point(Segment, _, _, Speed), Speed > 0.6.
wording(lunges(_), "the hand lunges").
