def test_the_gates_word_lists_are_at_their_released_names():
    from tokeneconomizer.route.gate import english, public_terms

    assert "python" in public_terms.LANGUAGES.split()
    assert "flatten" in english.OPERATIONS.split()
    assert "sorry" in english.CHATTER.split()


def test_a_search_query_is_still_known():
    from tokeneconomizer.route.gate import evidence, reading

    assert evidence.is_search_query(reading.sentence("python sort dict by value"))
    assert not evidence.is_search_query(reading.sentence("what is a closure"))
