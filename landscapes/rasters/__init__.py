"""Environmental layers: opening them, deriving from them and sampling them."""
