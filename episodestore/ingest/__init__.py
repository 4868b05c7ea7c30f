"""The one way in: from the API, a pipe, files or hooks, text is committed and left pending."""
