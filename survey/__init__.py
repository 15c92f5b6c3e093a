"""The job from end to end, and the survey file."""
