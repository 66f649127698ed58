"""The lines of a receipt, in their order, with their titles."""

DEFERRAL, COMPACTIONS, FILTERS = "deferred_tools", "compactions", "filters"
ANSWERS, GUARDS, BRIEF = "local_answers", "guards", "brief"
TITLES = {
    DEFERRAL: "Deferred tools",
    COMPACTIONS: "Compactions",
    FILTERS: "Filters",
    ANSWERS: "Local answers",
    GUARDS: "Guards",
    BRIEF: "Brief",
}
