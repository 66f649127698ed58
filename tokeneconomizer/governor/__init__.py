"""The governor's decisions. The hook and the forecast call the same ones."""
