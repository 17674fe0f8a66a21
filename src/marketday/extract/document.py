"""A response as the rest of marketday reads it: unpacked, with links and single values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from marketday import urls
from marketday.config import template
from marketday.extract import compression, html_text, json_paths, patterns
from marketday.extract.formats.registry import find_binary_format
from marketday.extract.response_body import ResponseBody, T
from marketday.extract.table_spec import Pick


class Document(ResponseBody):
    @property
    def is_binary(self) -> bool:
        """Whether it is in a binary format such as xlsx. That format then provides `text`."""
        return find_binary_format(self.content) is not None

    @property
    def is_packed(self) -> bool:
        """Whether it is a zip or a gzip that contains the real file."""
        return compression.is_compressed(self.content) and not self.is_binary

    def opened(self, member: str | None = None, encoding: str | None = None) -> "Document":
        """The document that has the table: this one, or the file that is packed in it."""
        encoding = encoding or self._encoding
        if encoding == self._encoding and not self.is_packed:
            return self
        return self.cached((member, encoding), partial(self._open, member, encoding))

    def cached(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        if key not in self._parsed:
            self._parsed[key] = compute()
        result: T = self._parsed[key]
        return result

    def _open(self, member: str | None, encoding: str | None) -> "Document":
        if self.is_packed:
            body = compression.unpack(self.content, member)
            headers = (h for h in self.response.headers if not h[0].lower().startswith("content-"))
            unpacked = replace(self.response, headers=tuple(headers), body=body)
            return Document(unpacked, encoding, self._site_encoding, packs_rows=self.packs_rows)
        return Document(self.response, encoding, self._site_encoding, packs_rows=self.packs_rows)

    def resolve(self, link: str, encoding: str = "utf-8") -> str | None:
        """A link on this HTML page as an absolute URL, or None if it is not HTTP."""
        base, url = self.html.css_first("base[href]"), self.response.url
        base_url = base and urls.normalise(base.attributes["href"] or "", url)
        return urls.normalise(link, base_url or url, encoding)

    def pick(self, pick: Pick, titles: Sequence[str] = ()) -> str | None:
        """`titles` are those of the table that is being read."""
        found = self.pick_all(pick, titles)
        return found[pick.nth - 1] if len(found) >= pick.nth else None

    def require(self, pick: Pick, what: str) -> str:
        if value := self.pick(pick):
            return value
        raise self.lacks(f'{what} at "{pick}"')

    def pick_all(self, pick: Pick, titles: Sequence[str] = ()) -> list[str]:
        texts = iter(titles) if pick.title == "table" else self._picked_texts(pick)
        if pick.pattern:
            texts = map(patterns.captured, patterns.all_in(pick.pattern, [*texts]))
        return [text.strip() for text in texts]

    def _picked_texts(self, pick: Pick) -> Iterator[str]:
        if pick.text is not None:
            yield template.fill(pick.text, self.response.context)
        elif (
            pick.css and not pick.attribute and (text := self.fast_path.text(pick.css)) is not None
        ):
            yield text
        elif pick.css:
            for node in self.html.css(pick.css):
                if (text := html_text.value(node, pick.attribute)) is not None:
                    yield text
        elif pick.json_path is not None:
            found = json_paths.find(self.json, pick.json_path)
            yield from (json_paths.text(value) for value in found if value is not None)
        elif pick.title:
            yield from self.text.splitlines()
        elif pick.header:
            yield from filter(None, [self.response.header(pick.header)])
        else:
            yield unquote(self.response.url) if pick.url else self.text

    def text_parts(self) -> Iterator[str]:
        return iter([self.text]) if self.is_binary else super().text_parts()

    def _read_text(self) -> str:
        format = find_binary_format(self.content)
        return format.to_text(self) if format else super()._read_text()
