"""Results for people: in words, as tables, as pages and as pictures."""
