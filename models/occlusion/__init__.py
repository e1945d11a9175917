"""Training the check for covered parts: drawn examples, and the script that learns from them."""
