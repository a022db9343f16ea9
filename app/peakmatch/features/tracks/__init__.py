"""Region sets as genome-browser tracks."""
