"""The binary layer: links the workspace, and joins the symbols of what was linked to the index."""
