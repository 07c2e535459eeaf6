"""A case's report: one document, which the page and the PDF both render, and the files for other programs."""
