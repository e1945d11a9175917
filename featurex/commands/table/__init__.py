"""`featurex table`: all that a study knows of each face, as one table."""
