"""Score the answers to questionnaires."""
