def test_the_gates_word_lists_are_at_their_released_names():
    from tokeneconomizer.route.gate import english, public_terms

    assert "python" in public_terms.LANGUAGES.split()
    assert "flatten" in english.OPERATIONS.split()
    assert "sorry" in english.CHATTER.split()
