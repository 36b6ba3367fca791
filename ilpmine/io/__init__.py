"""Tables as people save them, study and signal folders, importers and safe writing."""
