"""Every option, declared once for the Python functions, the command line and study files.

Importing this folder loads only the standard library, so that `haulout --help` is instant.
"""
