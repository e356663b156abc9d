"""Shows a world in a browser. `viewer.Viewer` is the entry; all else serves it."""
