"""Files of any supported kind as plain tables. Nothing here interprets a cell."""
