"""Scores to metrics, plots, pages, rows and annotated media."""
