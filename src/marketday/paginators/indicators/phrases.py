"""The words and names that pagers use. Chinese and English are the most complete."""

import re
from urllib.parse import unquote

from marketday import lazy


def any_of(*patterns: str) -> re.Pattern[str]:
    return lazy.pattern("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_PAGE = r"(?:page|p[aá]gina|p[aá]g\.?|seite|страница|ページ|페이지)"
_ROWS = (
    "records?|results?|rows?|items?|entries|registros?|registos?|resultados?|filas|linhas|itens"
    "|elementos|r[eé]sultats?|enregistrements?|lignes|[eé]l[eé]ments|einträgen?|ergebnissen?"
    "|treffer|risultati|записей"
)


def _page_label(chinese: str, others: str) -> re.Pattern[str]:
    noun = rf"(?: ?{_PAGE}|(?: \d+)? (?:{_ROWS}|posts|prices))?"
    return any_of(f"(?:{chinese})一?[页頁]", f"(?:go to )?(?:{_PAGE} )?(?:{others}){noun}")


LABELS = {
    "next": _page_label(
        "下|后|後|次",
        "next|older|siguientes?|sig|pr[oó]xim[oa]|seguinte|suivante?|suiv|weiter|nächste|ältere"
        r"|volgende|successiv[ao]|avanti|далее|следующая|впер[её]д|次へ|次の(?:\d+件)?|다음",
    ),
    "previous": _page_label(
        "上|前",
        "prev|previous|newer|anterior|pr[eé]c[eé]dente?|pr[eé]c|zurück|vorherige|neuere|vorige"
        r"|назад|предыдущая|前へ|前の(?:\d+件)?|이전",
    ),
    "first": _page_label("首|第|最前", "first|primer[oa]|primeir[oa]|premi[eè]re?|d[eé]but"),
    "last": _page_label("尾|末|最后|最後|最末", "last|[uú]ltim[oa]|derni[eè]re?|fin"),
    "more": any_of(
        "(?:点击|點擊)?(?:加载|載入|显示|顯示)更多",
        r"(?:load|show) (?:\d+ )?(?:more|older)(?: \w+)?|more (?:results|rows|records)",
        r"(?:cargar|carregar|mostrar) m[aá]i?s(?: \w+)?|(?:charger|afficher) plus(?: de \w+)?",
        "(?:mehr|weitere) (?:laden|anzeigen)|(?:показать|загрузить) ещ[её]|さらに表示",
    ),
    "all": any_of(
        rf"(?:show|view|see|display|list) all(?: \d+)?(?: (?:{_ROWS}|prices))?",
        "(?:显示|顯示|查看)(?:全部|所有)|(?:ver|mostrar) t[ou]d[oa]s?|tout afficher|voir tout",
        "alle anzeigen|показать все|すべて表示|전체 ?보기",
    ),
}
MORE_BUTTON = any_of("查看更多|(?:view|see) more|ver m[aá]i?s|voir plus")
"""On a button, these load more rows. On a link, they usually lead to another part of the site."""
OTHER_WIDGET = any_of("carousel|slick|slide|swiper|owl-|picker|calendar|toggle|haspopup|expanded")
"""In the attributes of a button that is labelled like a pager's, but is part of something else."""
OTHER_CONTENT = any_of(r"\b(?:comments?|comentarios|reviews|replies|news|articles|photos|videos)$")
"""At the end of a label such as "Load more comments"."""
SIDE_REGION = any_of("^aside |sidebar|complementary|comments")
"""In the tag and attributes of a part of a page that is beside its main content."""
ARROWS = {">": "next", "›": "next", "→": "next", "»": "next", ">>": "next"} | dict.fromkeys(
    ("<", "‹", "←", "«", "<<"), "previous"
)
NUMBER_LABEL = lazy.pattern(rf"(?:第|{_PAGE})? ?(\d{{1,7}}) ?[页頁]?")

NUMBER = r"\d+(?:[,.\s]\d{3})*"
_OF = "(?:of|de|sur|von|van|di|из)"
_ABOUT = "(?:about|over|a total of|un total de)?"
_SHOWING = "showing|displaying|mostrando|exibindo|affichage"
COUNT_PHRASES = [
    lazy.pattern(pattern.replace("#", NUMBER).replace("_", r"\s*"), re.IGNORECASE)
    for pattern in (
        "(?:[共总總合][共计計有]?|找到|查询到)_[:：]?_(?P<total>#)_[条條笔筆项項行]",
        "(?:[总總]?[记記紀][录錄][总總]?[数數]?|[总總][条條笔筆]?[数數])_[:：]_(?P<total>#)",
        "(?P<total>#)_[条條笔筆]_(?:[记記紀][录錄]|信息|数据|資料)",
        f"#_(?:[-–—~]|to|through|al?|à)_#_(?:{_ROWS})?_(?:out )?{_OF}_{_ABOUT}_(?P<total>#)",
        rf"(?:{_SHOWING})\D{{0,12}}#_(?:{_ROWS})?_(?:out )?{_OF}_{_ABOUT}_(?P<total>#)",
        rf"(?<![\d.,])(?P<total>#)_(?:{_ROWS})(?!s?_(?:per|por|par|/))",
        f"(?:total|{_ROWS})_(?:found|encontrados|trouvés)?_:_(?P<total>#)",
        "(?:全|合計|총|전체)_(?P<total>#)_[件건]",
        "(?P<total>#)_件中",
        r"(?P<number>\d+)_/_(?P<pages>#)_(?:[页頁]|ページ|페이지)",
        r"[<‹«←]_(?P<number>\d+)_/_(?P<pages>#)_[>›»→]",
        r"[页頁][次码碼数數]_[:：]?_(?P<number>\d+)_/_(?P<pages>#)",
        "[共总總][有计計]?_(?P<pages>#)_[页頁]",
        r"(?:当前|目前)[是为在]?_第?_(?P<number>\d+)_[页頁]",
        rf"{_PAGE}_:?_(?P<number>\d+)_(?:{_OF}|/)_(?P<pages>#)",
        rf"\b(?:{_OF}|total:?)_(?P<pages>#)_{_PAGE}s\b",
    )
]
"""Counts in a page's text. In these patterns, # means a number and _ means optional whitespace."""
AMOUNT = any_of(
    r"[.,]\d|\s*(?:(?:kgs?|kilo\w*|t|tons?|tonnes?|lbs?|quintals?|boxes|bags|crates|usd|eur)\b"
    r"|[%€元吨噸斤]|公斤|千克)"
)
"""After a number, this shows that it is a weight or a sum of money instead of a count."""

CUT_SHORT = any_of(
    rf"only (?:the )?first {NUMBER}|(?:showing|displaying) (?:only )?the first {NUMBER}",
    rf"(?:{_ROWS}|list|output|response) (?:(?:is|are|was|were|ha(?:s|ve) been) )?truncated",
    rf"too many (?:{_ROWS})|(?:s[oó]lo|apenas|seuls) (?:\w+ ){{1,3}}(?:primer|primeir|premi)\w+",
    r"(?:仅|僅|只|最多)(?:显示|顯示|返回)前?\s*\d+\s*[条條笔筆]",
)
"""A notice that rows were left out."""
ROW_LIMIT = any_of(
    r"\b(?:(?:limited|restricted|capped|truncated) (?:to|at)|maximum(?: of)?|at most|up to|only"
    rf"|first|last|latest|newest|most recent|top) {NUMBER} (?:most recent |latest )?"
    rf"(?:{_ROWS}|prices)\b(?!\s*(?:per|/))",
    rf"\b(?:[uú]ltim[oa]s|derniers|letzten|neuesten|ersten) {NUMBER} (?:{_ROWS})",
    r"(?:最新|最近|前)の?\s*\d+\s*[条條笔筆件]",
)
"""A notice that may be about another list, unless its number is that of the rows."""

# Text in scripts.
PAGER_CALL = lazy.pattern(
    r"\b((?:create|go|goto|to|jump|jumpto|turn|change|show|load|get|init|set|render|build|write)?"
    r"_?pag(?:e|er|ing|ination)_?(?:html|bar|nav|list|to|no)?)\s*\(([^(){}]{1,200})\)",
    re.IGNORECASE,
)
"""A call that draws a pager or turns a page, with its arguments."""
SERVER_PAGING = any_of(
    r"""serverSide["']?\s*[:=]\s*["']?true|server-side=["']?true""",
    r"""side-?Pagination["']?\s*[:=]\s*["']?server""",
)
PAGER_SCRIPT = any_of(
    r"laypage|paginat(?:ion|or)|\bpager\b|infinite.?scroll|load.?more",
    r"\bpage_?(?:size|no|num|index)\b|\bcur(?:rent)?_?page\b",
)

# Names of parameters, JSON keys and headers. Most are matched against `plain_name(name)`.
_PREFIXES = lazy.pattern(
    r"^.*[.:$](?=.)|^(?:(?:x|data|ms|amz|wp|sforce|pagination|paging)[-_])+", re.IGNORECASE
)
PAGE = any_of(
    "(?:cur|curr|current|now|to|goto|jump|txt|hid|hdn)?(?:page|pagina)(?:no|num|number|index|idx)?",
    "p|pn|pg|pag|pno|cp|paged|current|number|(?:num|nro|numero)(?:de)?pagina|paginaa[ck]?tual",
    "(?:seite|sayfa|halaman|trang|strona|stranica|oldal)(?:no)?",
)
OFFSET = any_of(
    "(?:result|page|row)?offset|skip|start|from|desde|(?:limit|row|idisplay)start",
    "start(?:row|index|at|record|position)",
)
SIZE = any_of(
    "(?:page)?(?:size|limit)|(?:items|results|rows)?perpage|top|take|rows|count|numofrows",
    "max(?:results|records|rows|items|features)|resultrecordcount|(?:idisplay)?length",
)
SIZE_OR_COUNT = ("size", "rows", "count", "length")
"""In a response, these may just count its rows."""
COUNT_NAMES = {
    "total": any_of(
        "total(?:de)?(?:count|num|number|size|rows?|records?|results|items?|elements|registros)?",
        "total(?:entries|hits|features|(?:row|record|item|result)s?count)|itotalrecords",
        "(?:records?|rows?|results?|items?|all|data)?(?:count|total)",
        "tot(?:al)?(?:cnt|count|recs?)|(?:grand|overall|full)(?:total|count)(?:count|rows)?",
        "total(?:available|found|match(?:es|ed))|records|(?:gesamt)?anzahl|gesamt",
        "recordsfiltered|itotaldisplayrecords",
        "numfound|nb?hits|numbermatched|numberofrecords|[总總](?:[条條笔筆]|[记記][录錄])?[数數]",
    ),
    "pages": any_of(
        "(?:total|num|nb|last|max|all|count)(?:pages?|paginas)(?:count|num)?",
        "pages|pagecount|pagetotal|[总總][页頁][数數]",
    ),
    "number": PAGE,
}
BEFORE_FILTER = {"recordstotal": "recordsfiltered", "itotalrecords": "itotaldisplayrecords"}
"""Names that count the whole database, if the other name is there to count the list."""
OTHER_SUBJECT = any_of("rate_?limit|^rate$|quota|usage|credits|shards|clusters")
"""The numbers under such a key count requests or servers."""
SUMMARY = any_of("summary|stats|statistics|totals|aggregat(?:es|ions)")
"""A total under such a key may be a sum instead of a count."""
MEASURE = any_of("units?|uom|currency")
MORE_FLAG = any_of(
    "(?:has|have|is)?(?:more|next)(?:pages?|results|rows|records|items|data)?(?:available|exists|yn)?",
    "(?:is|was|results?)?(?:truncated|partial|incomplete|limited)(?:results)?|canloadmore",
    "hasmore.+|exceeded(?:transfer)?limit|limit(?:exceeded|reached)|overflow(?:ed)?|(?:is)?capped",
)
REMAINING = any_of("(?:rows|records|items|results)?remaining(?:rows|records|items|results|count)?")
LAST_FLAG = any_of(
    "(?:is)?(?:last|final|end)(?:page|batch)?|(?:is)?(?:done|complete|finished)",
    "eof|endof(?:list|records|results|data)|nomore(?:data)?",
)
QUERY_STATE = any_of("partial|complete|finished|limited")
"""A flag with such a word may be about the query, so it does not show that a page is the last."""
NEXT = any_of(
    "next(?:page|records|results?)?(?:cursor|token|key|marker|offset|start|id|url|uri|link)?",
    "nextpage(?:no|num|number|index)|(?:next)?continu(?:e|ation)(?:token|key)?",
    "resumptiontoken|more(?:url|link|token)|lastevaluatedkey|nextrange|older",
)
CURSOR = any_of(
    "(?:end|page|next)?cursor(?:mark)?|(?:page|pagination|paging)(?:token|state|key)",
    "scroll(?:id|token)|marker|bookmark|(?:search)?after|locator|skiptoken",
)
"""Unlike `NEXT`, such a value may be on the last page too."""
VAGUE = any_of(
    "count|total|records|anzahl|gesamt|pages|more|next|older|overflow",
    "last|final|end|done|complete|finished|continue",
)
"""Names that have many other uses."""
FIRST_CURSOR = any_of(r"\W?|-1|0+|first|start|begin|init(?:ial)?|null|none")
"""A cursor that asks for the start of a list."""
YES, NO = "true|yes|y|1", "false|no|n|0"
NO_TOKEN = "false|null|none|-1|0"
ROW_ID = any_of("(?:row|record|object|o|f)?id|uuid|guid")
FORWARD = any_of("next|cursor|after|marker|continu|scroll|bookmark|siguiente|proxim|suivant")
BACKWARD = any_of("prev|before|anterior|precedent")
TOKEN = any_of(
    "token|csrf|xsrf|nonce|^__(?:viewstate|eventvalidation|previouspage)|faces.viewstate"
)
API_KEY = any_of(
    "(?:x|ocpapim)?(?:api|app|access|auth|service|subscription|client|user|secret)(?:key|token)",
    "(?:app|client|api)?secret|token|auth|password|passwd|pwd|sig|signature",
    "senha|contrasena|passwort|motdepasse|sifre",
)
MAYBE_API_KEY = any_of(
    ".*(?:cert|access|auth|api|app|licen[cs]e|security)(?:key|code|token|secret|id)(?:id)?",
    "[as]k|tk|jwt|sid|ticket|credentials?|(?:api)?(?:clave|llave|chave|cle|chiave|kunci|anahtar).*",
)
"""Such a parameter may also hold a product's code, so its value decides."""
SESSION = any_of("(?:j|php|asp)?sess(?:ion)?_?id|cfid|cftoken|utm.*|spm")
NO_ROWS = any_of(
    "(?:暂无|暫無|没有|沒有|查无|查無)(?:相关|相關|任何)?(?:数据|资料|資料|记录|記錄|价格|價格|报价|信息)",
    f"no (?:hay |se encontraron )?(?:{_ROWS}|data|datos)",
    "nenhum (?:registro|resultado)|aucune? (?:résultat|donnée)|keine (?:daten|ergebnisse|einträge)",
    "no prices|sin (?:datos|resultados|registros)|nessun (?:dato|risultato)|нет данных|休市",
    "(?:kayıt|veri|sonuç) bulunamadı|data tidak (?:ditemukan|tersedia)|(?:tidak|belum) ada data",
    "không có dữ liệu|ไม่พบข้อมูล|データ[がは]ありません|(?:데이터|자료|결과)가 없습니다",
)

COMMON_PAGE_PARAMETERS: tuple[str, ...] = (
    *("page", "offset", "pageNum", "pageNo", "p", "start", "skip"),
    *("$offset", "$skip", "resultOffset", "startIndex", "pageIndex", "pageNumber"),
)
COMMON_SIZE_PARAMETERS = ("limit", "size", "pageSize", "per_page")
COMMON_CURSOR_PARAMETERS = ("cursor", "after", "page_token", "pageToken", "continuationToken")


def letters_only(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def without_prefixes(name: str) -> str:
    """Gives "count" for "@odata.count" and for "x-count"."""
    return _PREFIXES.sub("", unquote(name))


def plain_name(name: str) -> str:
    """The form in which the tables above list a name: only its letters, in lower case."""
    return re.sub(r"[\W\d_]", "", without_prefixes(name).lower())


def is_offset_parameter(name: str) -> bool:
    return bool(OFFSET.fullmatch(plain_name(name)))


def is_page_parameter(name: str) -> bool:
    """Whether a parameter of this name may hold a page number or an offset."""
    return bool(PAGE.fullmatch(plain_name(name))) or is_offset_parameter(name)


def is_about_paging(name: str) -> bool:
    tables = (*COUNT_NAMES.values(), OFFSET, SIZE, MORE_FLAG, LAST_FLAG, NEXT)
    word = plain_name(name)
    return any(table.fullmatch(word) for table in tables)
