"""Other libraries that could run the embedded model, each as a backend of the real solver."""
