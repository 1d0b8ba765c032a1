"""What any program needs of its machine: addresses, files and tasks. It knows no mathematics."""
