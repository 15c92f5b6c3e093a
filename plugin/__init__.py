"""What runs inside QGIS. All work is handed to the engine in a child process."""
