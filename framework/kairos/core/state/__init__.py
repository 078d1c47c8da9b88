"""The tables. Each has one owner, which keeps its indexes true and marks it for storing."""
