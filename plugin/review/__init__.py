"""The window in which a planner judges findings. See docs/review-protocol.md."""
