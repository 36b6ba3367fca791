"""The rule learner. It is driven by mode declarations and knows no signals."""
