from marketday.practice import Response
from tests.support import builtin_samples as samples


def test_forbidden_source_is_not_fetched_and_gives_its_advice(run, serve):
    site, asked = serve(), []
    site.route("/robots.txt", lambda _: Response(b"User-agent: *\nDisallow: /dataset/\n"))
    site.route(samples.HDX, asked.append)
    ran = run("crawl", "wfp", "--base-url", site.url, "--rate", 0, status=3)
    assert "robots.txt" in ran.err
    assert "`marketday import FILE --layout wfp --source wfp`" in ran.err
    assert asked == []
