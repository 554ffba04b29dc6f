"""Specs: frozen models, and their loading."""
