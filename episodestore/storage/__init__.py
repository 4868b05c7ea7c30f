"""The SQLite file: its tables, its indexes and the statements on them. It knows no formats."""
