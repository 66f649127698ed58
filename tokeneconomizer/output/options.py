"""Reading what the gate is to be told. The gate itself reads nothing."""

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.claude import configured, limits
from tokeneconomizer.output import rulefiles
from tokeneconomizer.output.decision import Options
from tokeneconomizer.settings.sections import Web


def in_force(project: str) -> Options:
    rules, fault = rulefiles.users_tables(project)
    limit = limits.byte_limit(configured.bash_output_chars(project))
    options = Options(rules=tuple(rules), rules_fault=fault, byte_limit=limit)
    try:
        return options.but(web=settings.get(Web).enabled)
    except Fault as broken:
        return options.but(web_fault=(broken.name, str(broken)))
