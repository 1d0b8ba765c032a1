"""Files of problems: reading them as people save them, and writing them back with answers."""
