import json


def names(run, *arguments):
    lines = run("sources", "--json", *arguments).out.splitlines()
    return [json.loads(line)["name"] for line in lines]


def test_sources_and_layouts_are_found_by_country(run):
    assert names(run, "kenya") == names(run, "--country", "KE") == ["wfp", "kamis-kenya"]


def test_words_narrow_a_country(run):
    assert names(run, "--country", "turkey", "fruit,", "vegetables") == ["ankara"]


def test_a_layout_is_listed_with_the_command_that_takes_it(run):
    assert "import --layout" in run("sources", "bangladesh").out


def test_no_match_says_how_to_add_a_source(run):
    ran = run("sources", "atlantis")
    assert (ran.out, "marketday inspect URL" in ran.err) == ("", True)
