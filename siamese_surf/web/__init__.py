"""The browser for a collection: a loopback HTTP API, and the page that uses it."""
