"""The live app: a Mesa model on a page in the browser. Only `page`, `guard` and `server` need the extra "app"."""
