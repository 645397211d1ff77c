"""Suite files: their schema, their expectations, and their expansion into cases."""
