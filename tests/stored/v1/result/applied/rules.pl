% Simulated data: no real participant is described here.
:- encoding(utf8).
:- dynamic micro_error/1.

% Rule 1, associated: {13, 6}
% Speed rises sharply (by 0.304 m/s or more) within 0.433 s, and the smoothness by SPARC is below −2.43 (less smooth movement).
micro_error(A) :- diff_span(A,_,_,large_rise,short), at_most(A,sparc,middle).
