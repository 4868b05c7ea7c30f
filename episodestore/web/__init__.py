"""The page and the JSON API over HTTP. Only `tokens` works without the `web` extra."""
