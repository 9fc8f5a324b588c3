"""`spawnsafe server`, the language server. It never writes a file: a fix is an edit that the editor applies."""
