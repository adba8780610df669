"""Retrieval protocols, their measurement and their reports."""
