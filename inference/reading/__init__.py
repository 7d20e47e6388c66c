"""Tag files to one table of fixes.

Start at `fixes.read_fixes`. It opens each file (`tables`), finds which column holds what (`columns`), and reads the
`times`, `positions` and `quality`. A row that cannot be used stays in the table, with one of the `reasons`.

A new kind of file is one function and one line in `tables.READERS`. A new vendor's headings are one entry in
`columns.VENDOR_NAMES`.
"""
