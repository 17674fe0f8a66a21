from marketday.clean import Vocabulary, fields


def test_names_that_look_the_same_are_published_the_same():
    name, _ = fields.read_product("Limo\u0301n\0", vocabulary=Vocabulary.load())
    assert name == "Lim\u00f3n"
