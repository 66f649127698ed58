"""Made-up web pages for tests."""

NAVIGATION = "".join(f'<li><a href="/section/{n}">Section {n}</a></li>' for n in range(30))
PROSE = (
    "The gauge stands in a pipe at the end of the pier, where the waves cannot reach it, "
    "and takes a reading every six minutes. "
)


def page(main, *, title="Tides | Harbour", head="", before="", after="", wrapper="main"):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}"
        f"<style>{'p { margin: 0 } ' * 40}</style></head>\n"
        f"<body><nav><ul>{NAVIGATION}</ul></nav>{before}\n<{wrapper}>{main}</{wrapper}>\n"
        f"{after}<footer><p>Copyright by the harbour office.</p></footer></body></html>\n"
    )


def paragraphs(count, label="Reading"):
    return "".join(f"<p>{label} {n}. {PROSE}</p>\n" for n in range(count))


def manual(sections, paragraphs_each=6):
    """About 150 bytes a paragraph, so 40 sections are more than the host sends whole."""
    parts = (
        f"<h2>Chapter {n}</h2>{paragraphs(paragraphs_each, f'Note {n}')}" for n in range(sections)
    )
    return page(f"<h1>The manual</h1>{''.join(parts)}")
