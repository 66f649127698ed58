from tokeneconomizer.route.gate.terms import LISTS

LANGUAGES = LISTS["languages"]
FORMATS = LISTS["formats"]
BUILTINS = LISTS["builtins"]
PRODUCTS = LISTS["products"]
NAMESPACES = LISTS["namespaces"]
PREFIXES = LISTS["prefixes"]
CONCEPTS = LISTS["concepts"]
UNIQUES = LISTS["uniques"]
PRACTICES = LISTS["practices"]
AMBIGUOUS = LISTS["ambiguous"]
LOOK_ALIKES = LISTS["look_alikes"]
