"""Scenes of free-form objects under the optics that users have, which the starting weights learn from."""
