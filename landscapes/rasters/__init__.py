"""Environmental layers: opening them, deriving from them and sampling them.

A `Layer` says what to read. Opened, it is a `Raster`, whose slices are still on disk. `load_fields` packs those into
`Fields`, which compiled code samples. Start at `loading.py`.
"""
