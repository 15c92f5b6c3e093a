"""The RampGap panel, which reads from top to bottom."""
