"""The names and phrases by which a browser's requests are judged."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# These match one word of a path or of an action's name, as `words_in` splits it.
CHANGES_SOMETHING = _any_of(
    "add|create|insert|save|update|edit|modify|set|put|delete|del|remove|clear|reset|cancel",
    "submit|send|upload|import|publish|approve|pay|buy|checkout|cart|subscribe|unsubscribe|vote",
    "login|logon|logout|logoff|signin|signout|signup|register|captcha|mutation",
    "log|track|collect|beacon|hit|visit",
    "guardar|salvar|crear|criar|actualizar|atualizar|eliminar|excluir|borrar|supprimer|hapus|simpan",
)
READ_VERB = _any_of("get|list|query|search|find|select|load|read|fetch")
ONLY_READS = _any_of(
    READ_VERB.pattern,
    "page|data|table|grid|report|graphql",
    "(?:price|precio|preco|prix|prezz|preis|harga|fiyat|cotiza|cotac|consult|busca|quot|rate).*",
)
ACTION_FIELD = _any_of("_?method|action|act|op|operation|operationname|cmd|do|task")
STATIC_FILE = re.compile(
    r"\.(?:m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|webm|wasm)$", re.I
)
STATIC_TYPE = _any_of("image/|font/|audio/|video/|text/css|application/wasm")
SECOND_LEVEL_DOMAIN = _any_of("gov|go|gob|gouv|govt|gub|gv|gc|nic|com?|org?|net?|edu|ac|in|mil")

# These match a whole header's name.
PUBLIC_HEADER = _any_of("referer|origin|x-requested-with|accept|accept-language")
BROWSER_HEADER = _any_of(
    "user-agent|sec-.*|host|authority|method|path|scheme|version|connection|keep-alive|te|priority",
    "content-.*|accept-encoding|transfer-encoding|expect|if-.*|cache-control|pragma|dnt|proxy-.*",
    "upgrade.*|alt-used",
)
"""About the browser, its cache or its connection. marketday sends its own, or none."""

# These are searched for in the name of a field, a header or a cookie.
TOKEN = _any_of(
    "[cx]srf|token$|jwt|nonce|ticket$|^_*(?:viewstate|eventvalidation)$",
    "^(?:j|php|asp)?sess(?:ion)?_?(?:id|key)?$|^sid$|authorization",
)
CURSOR_TOKEN = _any_of("page|next|continu|cursor|scroll|skip|resum")
IDENTIFIER = _any_of("ids?$|hash|code$|resource|dataset|channel|column|categor|version|^v$")
"""Its value may look random, but names something public."""
ARRANGES_ROWS = _any_of(
    "sort|order|sidx|sord|^(?:dir|asc|desc)|lang|locale|currency|^units?$|format"
)
"""Its values give the same prices in another order or form."""
SIGNATURE = _any_of(r"(?:^|[\W_])(?:sign?|signature|hmac)$")
CACHE_BUSTER = _any_of(
    r"^_*(?:|t|ts|tt|time|timestamp|stamp|now|r|rn|rnd|rand|random|v|dc|cb|nd)$|cache"
)

TIME_OR_RANDOM = re.compile(r"1\d{9}(?:\d{3})?|0\.\d{8,}")
JSON_WEB_TOKEN = re.compile(r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")

SEARCH_BUTTON = _any_of(
    r"^\W*(?:search|query|find|show|view|go|get (?:prices|data)|buscar|consultar|pesquisar"
    r"|rechercher|chercher|suchen|cerca|zoeken|szukaj|cari|tampilkan|ara|sorgula|tìm kiếm|tra cứu"
    r"|поиск|найти|показать|بحث|खोजें|ค้นหา|검색|조회|検索|查\s*[询詢]|搜\s*[索尋])\W*$"
)

OBSTACLES = {
    _any_of(r"powerbi\.com|tableau|/vizql/|lookerstudio\.|qlik"): (
        "The page embeds a dashboard, such as Power BI or Tableau, whose replies are not tables. "
        "If it can export a file, use `marketday import`."
    ),
    _any_of("captcha|challenges\\.cloudflare|cf-chl|验证码|驗證碼"): (
        "The site may ask for a CAPTCHA, and marketday does not get round one."
    ),
    _any_of(r"type=[\"']?password"): (
        "The site may ask for a login, and marketday does not log in."
    ),
    re.compile(r"(?:\A|\"(?:data|result|content)\"\s*:\s*)\"?[A-Za-z0-9+/\\]{200}"): (
        "A reply seems to be encrypted, and marketday does not decrypt replies."
    ),
}
"""Signs in a URL or a reply of why no prices were found, each with a sentence for the user."""


def words_in(text: str) -> list[str]:
    """Gives "get", "Price" and "List" for "/getPriceList"."""
    return re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
