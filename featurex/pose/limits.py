"""The angles, in degrees, up to which the standardised shape was shown to hold. docs/pose.md has the figures."""

# Up to the first turn, a photo shows a face's own asymmetry. From the second on, its standardised shape is
# symmetric.
FRONTAL_TURN, SYMMETRIC_TURN = 8, 16
# Beyond this turn, a standardised shape is drawn so far toward the mean face that it seems too average.
AVERAGENESS_TURN = 30
# A photo beyond these angles gives no standardised shape to an analysis.
MOST_TURN, MOST_PITCH = 60, 35
