"""The pages of a study: an evaluation, a comparison, and the check of a dataset."""
