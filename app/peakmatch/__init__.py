"""Say what a peak file is, and which known experiments it resembles."""
