"""`te bench session`: whole sessions through the real host, against a scripted model."""
