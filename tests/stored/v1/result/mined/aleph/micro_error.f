% Simulated data: no real participant is described here.
micro_error(s3).
micro_error(s4).
micro_error(s6).
micro_error(s12).
micro_error(s14).
micro_error(s19).
micro_error(s21).
micro_error(s33).
micro_error(s36).
micro_error(s46).
micro_error(s52).
micro_error(s53).
micro_error(s57).
micro_error(s63).
