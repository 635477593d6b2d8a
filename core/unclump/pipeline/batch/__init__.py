"""Many frames into one folder of results, which a later run resumes."""
