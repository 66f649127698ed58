"""Reading what the gate is to be told. The gate itself reads nothing."""

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.compress import rulefiles
from tokeneconomizer.compress.decision import Options
from tokeneconomizer.host import limits
from tokeneconomizer.settings.sections.web import Web


def in_force(project: str) -> Options:
    rules, fault = rulefiles.users_tables(project)
    options = Options(rules=tuple(rules), rules_fault=fault, byte_limit=limits.byte_limit())
    try:
        return options.but(web=settings.get(Web).enabled)
    except Fault as broken:
        return options.but(web_fault=(broken.name, str(broken)))
