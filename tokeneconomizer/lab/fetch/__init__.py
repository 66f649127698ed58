"""Scoring any way of fetching a page against what each task requires."""
