"""Answers for people, derived when asked. Nothing here changes anything."""
