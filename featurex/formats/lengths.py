"""Define the number of millimetres in each unit of length that a scan may use."""

# These are far enough apart to be told by a face's size.
UNITS = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
ALL_UNITS = UNITS | {"um": 0.001, "in": 25.4, "dm": 100.0, "ft": 304.8}
