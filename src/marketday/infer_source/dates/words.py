"""The words in date filters and search forms. They are model-written."""

import re
import unicodedata

from marketday.paginators.indicators.phrases import any_of

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENT = re.compile("[\u0300-\u036f]")


def split(name: str) -> str:
    """Lower-case words without accents: "txt bitis tarihi" for "ctl00$txtBitişTarihi"."""
    spaced = _CAMEL_CASE.sub(" ", name.rpartition("$")[2])
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", spaced.lower().replace("ı", "i")))
    return re.sub(r"[\s\d_.:\[\]-]+", " ", unicodedata.normalize("NFC", plain)).strip()


def _words(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


# These are matched against `split(name)`.
DATE = any_of(
    "(?<!up)(?<!vali)(?<!candi)date|fecha|tarih|tanggal|tarikh|datum|riqi|calendar|periodo?",
    "(?:start|begin|end|pub|query|search)time|(?:ngay|tgl|rq|ymd|regday)\\b",
    _words("data dato dt day dia time jour giorno gun sana petsa tarehe"),
    "paiva|ημερομην|তারিখ|تاریخ|תאריך|日期|时间|時間|日付|날짜|일자|дата|วันที่|تاريخ|दिनांक",
)
FIRST = any_of(
    "start|begin|from|desde|inici|debut|basla|awal|mulai|开始|開始|起",
    _words("since after min gte? ini de du von dal dari ilk bas tu ks [sb]date ksrq"),
)
LAST = any_of(
    r"(?<!cal)(?<!tr)end|hasta|final|bitis|akhir|sampai|until|结束|結束|截止|至|^todate|dateto\b",
    _words("to till before max lte? fin fim ate au al bis son bit den js edate jsrq"),
)
PARTS = {
    "year": any_of(
        _words("[sbe]?year yyyy yy y anio ano annee anno jahr yil tahun thn nam rok 年")
    ),
    "month": any_of(_words("[sbe]?month mm m mon mes mois mese monat ay bulan bln thang 月")),
    "day": any_of(_words("[sbe]?day dd d dia jour giorno tag gun tanggal tgl hari ngay 日")),
}
IDENTIFIER = any_of(r"version|^v(?:er)?$|\b(?:id|code|codigo|kode)\b")
"""Names of values that may only look like a date."""
DISPLAY = any_of(
    "sort|order|orden|siral|urut|lang|idioma|locale|size|length|limit|rows|registros|format|theme",
    _words("page pagina per show view dil"),
    "排序|每页|每頁",
)
"""Names of menus that change how rows are shown, and not which."""
ORDER = any_of(
    _words("asc desc ascend\\w+ descend\\w+ newest oldest cheapest sort sorted reverse"),
    "a z$|z a$|low to high|high to low|升序|降序",
)
"""In the options of a menu that sorts the rows."""
MARKET = any_of(
    "market|mercado|marche|markt|pasar|mandi|ceasa|destino|市场|市場|시장|рынок|ตลาด",
    _words("hal hali cho city ciudad cidade kota kabkota sehir"),
)
PRODUCT = any_of(
    "commodit|produ[ckit]|produto|prodott|komodit|品种|品種|品名|产品|產品|商品|품목|товар|สินค้า",
    _words("crops? cultivo urun"),
)

UNIT = any_of(
    _words("kgs? kilos? kilogram\\w* quintal\\w* qtl tons? tonnes? toneladas? lbs? pounds? cwt"),
    _words("usd eur euros? dollars? dolares currency moneda"),
    "公斤|千克|斤|吨|噸|美元",
)
"""In the options of a menu that converts the prices."""

# These are matched against a label, or a form's action.
ALL = any_of(
    r"^\W*(?:all|any|tod[oa]s|tudo|tous|toutes|tout|alle|tutt[ie]|tumu?|hepsi|semua|seluruh"
    r"|tat ca|wszystkie|все|전체|ทั้งหมด|الكل|सभी)(?![^\W\d])",
    r"^\W*(?:全部|所有|不限|全国|全國|すべて|全て)",
)
PROMPT = any_of(
    r"^\W*(?:select|sele[cç]|choose|chois|escolh|elij|secin|pilih|chon|请选|請選|выбер)"
)
"""An option that only asks the user to choose."""
SEARCH = any_of(
    "search|query|filter|filtr|show|view|find|busca|consult|pesquis|cherche|such|cerca|sorgula",
    "listele|goster|getir|tampil|lihat|tim kiem",
    "查询|查詢|搜索|搜尋|検索|검색|조회|найти|показать|ค้นหา",
    _words("go get ver ara cari xem"),
)
OTHER_ACTION = any_of(
    "log ?[io]n|sign ?(?:in|up)|regist(?:er|rar|ration)|subscri|suscri|newsletter|contact|contato",
    "upload|delete|remove|feedback|comment|reserv|booking|appointment|checkout|iletisim|randevu",
    _words("save book buy pay apply now order now giris abone kaydet daftar masuk guardar salvar"),
    "登录|登入|注册|註冊|订阅|訂閱|留言|上传|删除|保存|预约|預約",
)
"""A form or a button that changes something. It is never submitted."""
SIDE_BUTTON = any_of(
    "export|excel|csv|pdf|download|descarg|print|imprim|reset|clear|limpi?ar|temizle|prev|next",
    "导出|匯出|下载|下載|打印|列印|重置|清除",
)
ACTIVE_TAB = any_of(r"\b(?:tabs?|tablist|active|selected|current|activ[oa]|ativ[oa]|actif)\b")
"""In the markup of a row of tabs."""
CAPTCHA = any_of("captcha|turnstile|verif(?:y|ication)_?code|(?:check|valid(?:ate)?|v)code|yzm")
FAILURE = any_of(
    r"error|erro\b|erreur|fehler|exception|fail|fallo|falha|invalid|inv[aá]lid|unavailable|busy",
    "time ?out|try again|expired|denied|forbidden|too many|maintenance|mantenimiento|manuten",
    r"\bhata|kesalahan|gagal|lỗi|błąd|ошибк|오류|エラー|错误|錯誤|异常|異常|失败|失敗|繁忙|维护|維護|超时",
)
"""In a reply that has no rows because something went wrong."""

# These are written into a definition, and matched against a page's text.
SERVER_ERRORS = (
    *(r"(?:fatal|parse|server|database|sql) error", r"warning\s*:.{0,300} on line \d"),
    *(r"exception\b", "traceback", "mysqli?_", "sqlstate", r"\bORA-\d", "OLE DB"),
    *("too many connections", "timed out", "(?:系统|数据库|服务器)(?:错误|异常|繁忙)"),
)
OTHER_DAY_NOTICES = (
    *("market (?:is |was )?closed", "showing (?:the )?(?:prices|rates) (?:of|from)"),
    *("last available", "mercado (?:cerrado|fechado)", "marché fermé", "pasar tutup", "休市"),
)
"""On a page that shows an earlier day's prices in place of those that were requested."""
