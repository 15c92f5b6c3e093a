"""Map work: from streets to corners, and from pixels to findings."""
