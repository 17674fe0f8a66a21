"""The words and names that pagers use, in Chinese, English, Spanish, Portuguese and French."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_PAGE = r"(?:page|p[aá]gina|p[aá]g\.?)"


def _page_label(chinese: str, others: str) -> re.Pattern[str]:
    return _any_of(f"(?:{chinese})一?[页頁]", rf"(?:go to )?(?:{_PAGE} )?(?:{others})(?: {_PAGE})?")


LABELS = {
    "next": _page_label(
        "下|后|後|次", "next|older|siguientes?|sig|pr[oó]xim[oa]|seguinte|suivante?|suiv"
    ),
    "previous": _page_label("上|前", "prev|previous|newer|anterior|pr[eé]c[eé]dente?|pr[eé]c"),
    "first": _page_label("首|第|最前", "first|primer[oa]|primeir[oa]|premi[eè]re?|d[eé]but"),
    "last": _page_label("尾|末|最后|最後|最末", "last|[uú]ltim[oa]|derni[eè]re?|fin"),
    "more": _any_of(
        "(?:加载|載入|显示|顯示)更多", "(?:load|show) more", "(?:cargar|carregar) m[aá]i?s"
    ),
}
ARROWS = {">": "next", "›": "next", "→": "next", "»": "next", ">>": "next"} | dict.fromkeys(
    ("<", "‹", "←", "«", "<<"), "previous"
)
NUMBER_LABEL = re.compile(rf"(?:第|{_PAGE})? ?(\d{{1,7}}) ?[页頁]?")

NUMBER = r"\d+(?:[,.\s]\d{3})*"
_ROWS = (
    "records?|results?|rows?|items?|entries|registros?|registos?|resultados?|filas|linhas|itens"
    "|elementos|r[eé]sultats?|enregistrements?|lignes|[eé]l[eé]ments"
)
_OF = "(?:of|de|sur)"
COUNT_PHRASES = [
    re.compile(pattern.replace("#", NUMBER).replace("_", r"\s*"), re.IGNORECASE)
    for pattern in (
        "(?:[共总總合][共计計有]?|找到|查询到)_[:：]?_(?P<total>#)_[条條笔筆项項行]",
        "(?:[总總]?[记記紀][录錄][总總]?[数數]?|[总總][条條笔筆]?[数數])_[:：]_(?P<total>#)",
        "(?P<total>#)_[条條笔筆]_(?:[记記紀][录錄]|信息|数据|資料)",
        f"#_(?:[-–]|to|al?|à)_#_{_OF}_(?P<total>#)",
        rf"(?<![\d.,])(?P<total>#)_(?:{_ROWS})(?!s?_(?:per|por|par|/))",
        f"(?:total|{_ROWS})_(?:found|encontrados|trouvés)?_:_(?P<total>#)",
        r"(?P<number>\d+)_/_(?P<pages>#)_[页頁]",
        r"[页頁][次码碼数數]_[:：]?_(?P<number>\d+)_/_(?P<pages>#)",
        "[共总總][有计計]?_(?P<pages>#)_[页頁]",
        r"(?:当前|目前)[是为在]?_第?_(?P<number>\d+)_[页頁]",
        rf"{_PAGE}_:?_(?P<number>\d+)_(?:{_OF}|/)_(?P<pages>#)",
        rf"\b(?:{_OF}|total:?)_(?P<pages>#)_{_PAGE}s\b",
    )
]
"""Counts in a page's text. In these patterns, # means a number and _ means optional whitespace."""

# Names of parameters, JSON keys and headers. Most are matched against `letters_only(name)`.
PAGE = _any_of(
    "(?:cur|curr|current|now|to|goto|jump|txt|hid|hdn)?(?:page|pagina)(?:no|num|number|index|idx)?",
    "p|pn|pg|pag|pno|cp|paged|current|number",
)
OFFSET = _any_of("offset|skip|start|from|(?:limit|row)start|start(?:row|index|at|record)|desde")
COUNT_NAMES = {
    "total": _any_of(
        "(?:x|xwp)?total(?:de)?(?:count|num|size|rows?|records?|results|items|elements|registros)?",
        "(?:records?|rows?|results?|items?|all|data|odata)?(?:count|total)|numfound|nhits",
    ),
    "pages": _any_of(
        "(?:x|xwp)?(?:total|num|last|max|all)(?:pages?|paginas)|pages|pagecount|pagetotal"
    ),
    "number": PAGE,
}
FORWARD = _any_of("next|cursor|after|marker|continu|scroll|bookmark|siguiente|proxim|suivant")
BACKWARD = _any_of("prev|before|anterior|precedent")
HAS_MORE = _any_of(
    "(?:has)?more(?:pages|results)?|(?:has)?next(?:page)?(?:cursor|token|key|offset|url)?"
)
TOKEN = _any_of("token|csrf|xsrf|nonce")
API_KEY = _any_of(
    "(?:x|ocpapim)?(?:api|app|access|auth|service|subscription|client|user|secret)(?:key|token)",
    "(?:app|client|api)?secret|token|auth|password|passwd|pwd|sig|signature",
)
SESSION = _any_of("(?:j|php|asp)?sess(?:ion)?_?id|cfid|cftoken|utm.*|spm")
NO_ROWS = _any_of(
    "(?:暂无|暫無|没有|沒有|查无|查無)(?:相关|相關|任何)?(?:数据|资料|資料|记录|記錄|价格|價格|报价|信息)",
    f"no (?:hay |se encontraron )?(?:{_ROWS}|data|datos)",
    "nenhum (?:registro|resultado)|aucune? (?:résultat|donnée)",
)

COMMON_PAGE_PARAMETERS = ("page", "offset", "pageNum", "pageNo", "p", "start", "skip")
COMMON_CURSOR_PARAMETERS = ("cursor", "after", "page_token")


def letters_only(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def is_page_parameter(name: str) -> bool:
    """Whether a parameter of this name may hold a page number or an offset."""
    name = letters_only(re.split(r"[$:]", name)[-1])
    return bool(PAGE.fullmatch(name) or OFFSET.fullmatch(name))
