from tokeneconomizer.route import words
from tokeneconomizer.route.gate import reading
from tokeneconomizer.route.gate.terms import LISTS

CHATTER = words.lists(reading.__file__)["chatter"]
GRAMMAR = LISTS["grammar"]
PLAIN = LISTS["plain"]
OPERATIONS = LISTS["operations"]
DATA = LISTS["data"]
ARTIFACTS = LISTS["artifacts"]
HANDLES = LISTS["handles"]
FIELD_HANDLES = LISTS["field_handles"]
PROJECT = LISTS["project"]
UNITS = LISTS["units"]
ARITHMETIC = LISTS["arithmetic"]
