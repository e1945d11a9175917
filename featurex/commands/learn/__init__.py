"""The `learn` command, which learns a lab's own template from a few examples."""
