"""Where an original would be saved in a typical session, for trials outside of one."""

ORIGINAL_PATH = (
    "/home/user/.claude/projects/-home-user-project/00000000-0000-0000-0000-000000000000"
    "/tool-results/te-000000.txt"
)
