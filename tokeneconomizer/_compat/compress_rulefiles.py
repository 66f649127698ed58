from tokeneconomizer.compress import rulefiles
from tokeneconomizer.compress.rule import Rule, RuleSet

BuiltIn = RuleSet


def of_user(project: str) -> tuple[list[Rule], tuple[str, str] | None]:
    tables, fault = rulefiles.users_tables(project)
    return [Rule(*table) for table in tables], fault


def built_in(name: str) -> RuleSet:
    return RuleSet([Rule(*table) for table in rulefiles.built_in_tables(name)])
