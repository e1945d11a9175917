"""Turn each rater's ratings of faces into mean ratings."""
