"""Taking what is never used out of the fixed prefix, and putting it back."""
