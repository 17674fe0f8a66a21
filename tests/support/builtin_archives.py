"""A small generated site for each built-in list of documents, and the rows that it must give.

A function named after a source serves its site on a practice market, and returns the expected rows.
Each takes a `file` to serve in place of its generated one, and the `day` that the list gives it.
"""

from urllib.parse import quote

from marketday.practice import Response
from tests.support.builtin_files import workbook
from tests.support.builtin_samples import DAYS, as_json, page, row, serve_file
from tests.support.pdfs import Pdf

MONDAY = DAYS[1]
_RULED = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("FONTSIZE", (0, 0), (-1, -1), 7)]


def pdf(titles, rows):
    document = Pdf()
    for number, title in enumerate(titles):
        document.text(50, 40 + 14 * number, title)
    return document.table(rows, *_RULED, x=10, top=110).content()


def serve_links(site, path, links):
    """`links` has the text for each address."""
    items = "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in links.items())
    site.route(path, lambda _: page(f'<a href="/about">About us</a><ul>{items}</ul>'))


def caraga(site, file=None, day=MONDAY):
    header = "Commodity Group|Commodities|Specifications|Unit|LOW|HIGH|PREVAILING|AVERAGE"
    rows = [header, "LOCAL RICE|Premium|Long|kg|50|56|52|53", "FRUITS|Melon||kg|60|70|60|64"]
    markets = ["North Market"] if file else ["North Market", "South Market"]
    links = {}
    for market in markets:
        titles = [
            "Retail Prices",
            "Province : Isla",
            f"Market Monitor : {market}",
            f"Date of Monitor : {day:%B %d, %Y}",
        ]
        path = f"/wp-content/uploads/PriceMonitoring/FY{day:%Y}/{quote(market)}.pdf"
        serve_file(site, path, file or pdf(titles, rows))
        links[path] = f"{day:%B %d}"
    serve_links(site, "/price-monitoring", links)
    return [
        row(day, market, product, *prices, spec=spec, region="Isla")
        for market in markets
        for product, spec, *prices in [
            ("Premium", "LOCAL RICE Long Retail", 50, 53, 56),
            ("Melon", "Retail", 60, 64, 70),
        ]
    ]


def cbsl(site, file=None, day=MONDAY):
    rows = [
        "Item|Unit|Wholesale Prices|Wholesale Prices|Retail Prices|Retail Prices",
        "||Pettah|Pettah|Dambulla|Dambulla",
        "||Yesterday|Today|Yesterday|Today",
        "Leeks|Rs./kg|100.00|110.00|150.00|1,160.00",
        "Okra|Rs./kg|200.00|210.00|250.00|260.00",
    ]
    path = f"/sites/default/files/pricerpt/price_report_{day:%Y%m%d}_e.pdf"
    serve_file(site, path, file or pdf([f"{day:%d %B %Y}"], rows))
    entry = page(
        f'<div class="views-field-field-file-title"><a href="{path}">Report - {day:%d %B %Y}</a>'
        f'</div><div class="views-field-field-pdf-icon"><a href="{path}"><img></a></div>'
    )
    site.route(
        "/en/statistics/economic-indicators/price-report",
        lambda request: entry if request.params["page"] == "0" else page("<h1>Reports</h1>"),
    )
    return [
        row(day, market, product, None, price, None, spec=trade, currency="LKR")
        for product, prices in [("Leeks", (110, 1160)), ("Okra", (210, 260))]
        for market, trade, price in zip(
            ("Pettah", "Dambulla"), ("Wholesale", "Retail"), prices, strict=True
        )
    ]


def ceasa_rj(site, file=None, day=MONDAY):
    rows = [
        "PRODUTOS|TIPO|UNIDADE EMBALAGEM|VARIAÇÃO ULTIMOS 12 MESES|MIN|MODAL|MAX",
        "1. FRUTAS|||S/C|||",
        "CAQUI|Extra|Cx 10 kg|5,00%|40,00|45,50|50,00",
        "JACA||kg|S/C|2,00|3,00|4,00",
    ]
    path = quote(f"/ceasa/sites/default/files/arquivos_paginas/Boletim diário  {day:%d %m %Y}.pdf")
    serve_file(site, path, file or pdf([f"{day:%d/%m/%Y}"], rows))
    years = {"/ceasa/node/388": day.year, "/ceasa/node/328": "2022, which is not served"}
    serve_links(site, "/ceasa/Cota%C3%A7%C3%A3o", years)
    serve_links(site, "/ceasa/node/388", {"/ceasa/node/401": "Março"})
    serve_links(site, "/ceasa/node/401", {path: f"{day.day} de março"})
    return [
        row(day, "CEASA-RJ", "CAQUI", 40, 45.5, 50, spec="Extra", unit="Cx 10 kg"),
        row(day, "CEASA-RJ", "JACA", 2, 3, 4, spec=None, unit="kg"),
    ]


def cenada(site, file=None, day=MONDAY):
    rows = [
        "Producto|Unidad de comercialización mayorista|Mínimo|Máximo|Moda|Promedio",
        "Yuca|Kilo|900.00|1,200.00|1,000.00|1,050.50",
        "Chayote|Caja|5,000.00|6,000.00|5,000.00|5,400.00",
    ]
    content = file or pdf([f"Fecha de Plaza: {day.day}/{day.month}/{day.year} 09:19:00"], rows)
    entry = page(f'<p>Plaza {day:%d-%m-%Y} <a href="/AccessDoc.aspx?x1">Documentos adjuntos</a>')
    sizes = []

    def set_size(request):
        sizes.append(request.headers["X-Requested-With"])
        return as_json({"isMobile": False})

    def redirect(url):
        return Response(status=302, headers={"Location": url})

    site.route("/cm.aspx", lambda _: entry if sizes else redirect("/ScreenResolution.aspx?to=cm"))
    site.route("/ScreenResolution.aspx", lambda _: page("<script>sendSize()</script>"))
    site.route("/ScreenResolution.ashx", set_size)
    site.route("/AccessDoc.aspx", lambda _: redirect("/GetDoc.aspx?y1"))
    serve_file(site, "/GetDoc.aspx", content)
    return [
        row(day, "CENADA", "Yuca", 900, 1050.5, 1200, unit="Kilo"),
        row(day, "CENADA", "Chayote", 5000, 5400, 6000, unit="Caja"),
    ]


def corabastos(site, file=None, day=MONDAY):
    rows = [
        "Nombre|Cantidad|Unidad de medida|Precio con calidad extra|Precio con calidad primera"
        "|Precio por unidad",
        "YUCA|1|KILO|$3,000|$2,500|$3,000",
        "PAPA|50|BULTO|$90,000|$80,000|$1,800",
    ]
    path = f"/wp-content/uploads/{day:%Y/%m}/Boletin_diario_{day:%Y%m%d}.pdf"
    serve_file(site, path, file or pdf([f"Lunes {day.day} de marzo de {day.year}"], rows))
    media = as_json([{"source_url": site.url + url} for url in (path, "/Boletin-logo.png")])
    listed = Response(media.body, headers={"X-WP-TotalPages": "1"}, content_type=media.content_type)
    site.route(
        "/wp-json/wp/v2/media",
        lambda request: listed if request.params["page"] == "1" else Response(status=400),
    )
    return [
        row(day, "Corabastos", product, None, price, None, spec=f"calidad {grade}", unit=unit)
        for product, unit, prices in [
            ("YUCA", "KILO", (3000, 2500)),
            ("PAPA", "BULTO 50", (90_000, 80_000)),
        ]
        for grade, price in zip(("extra", "primera"), prices, strict=True)
    ]


def defra(site, file=None, day=MONDAY):
    text = f"category,item,variety,date,price,unit\nfruit,plums,victoria,{day},2.5,kg\n"
    serve_file(site, "/media/a1/fruitvegprices-240311.csv", file or text.encode())
    serve_links(
        site,
        "/government/statistical-data-sets/wholesale-fruit-and-vegetable-prices-weekly-average",
        {"/media/a1/fruitvegprices-240311.csv": "Time series", "/media/b2/hort.ods": "Workbook"},
    )
    return [row(day, "England and Wales", "plums", None, 2.5, None, spec="victoria")]


def harti(site, file=None, day=MONDAY):
    rows = [
        f"Variety|{day:%d/%m/%Y}|{day:%d/%m/%Y}",
        "|Kandy Market|Dambulla Market",
        "Leeks|100 - 120|90 - 95",
        "Okra|200 - 220|180 - 190",
    ]
    path = f"/assets/pdf/food_price/daily/eng/{day:%Y/%B}/daily_{day:%d-%m-%Y}.pdf"
    serve_file(site, path, file or pdf(["Wholesale Prices in Selected Markets (Rs/Kg)"], rows))
    serve_links(site, "/daily-price.php", {path[1:]: day, path.replace("/eng/", "/sin/"): day})
    return [
        row(day, "Kandy", "Leeks", 100, None, 120, price_per_kg=110),
        row(day, "Dambulla", "Leeks", 90, None, 95, price_per_kg=92.5),
        row(day, "Kandy", "Okra", 200, None, 220, price_per_kg=210),
        row(day, "Dambulla", "Okra", 180, None, 190, price_per_kg=185),
    ]


def odepa(site, file=None, day=MONDAY):
    text = (
        "Fecha,ID region,Region,Mercado,Subsector,Producto,Variedad / Tipo,Calidad,"
        "Unidad de comercializacion,Origen,Volumen,Precio minimo,Precio maximo,Precio promedio\n"
        f"{day},5,Norte,Vega,Frutas,Pera,Bosc,Primera,$/caja 18 kilos,Sur,70,"
        '"17000,0000","19000,0000","18000,0000"\n'
    )
    path = f"/dataset/a/resource/b/download/precio_mayorista_fruta-hortaliza_{day:%Y}.csv"
    serve_file(site, path, file or text.encode())
    links = {path: "Descargar", path.replace(f"{day:%Y}", "2016"): "Descargar"}
    serve_links(site, "/dataset/precios-mayoristas-de-frutas-y-hortalizas", links)
    same = {"volume": 70, "price_per_kg": 1000, "region": "Norte"}
    return [row(day, "Vega", "Pera", 17_000, 18_000, 19_000, **same)]


def shanghai(site, file=None, day=MONDAY):
    written = f"{day:%Y}年{day:%m}月{day:%d}日"
    title = f"上海市主要主副食品品种价格信息表({written})"
    lines = [
        *(title, "", f"采价时间：{written}"),
        *(
            "类别||蔬菜|水果",
            "品种||青菜|苹果",
            "规格||新鲜一级|红富士一级",
            "单位||元/500克|元/500克",
        ),
        *("均价||3.5|7", "甲区|某菜市场|3|6", "说明：价格仅供参考"),
    ]
    article, notice = (f"/fgw_jgjgdt/{day:%Y%m%d}/{name}.html" for name in ("a1", "b2"))
    serve_links(site, "/fgw_jgjgdt/index.html", {article: title, notice: "关于某事的通知"})
    serve_links(site, article, {"/cmsres/c3.xls": f"{title}.xls"})
    serve_file(site, "/cmsres/c3.xls", file or workbook(lines, "农贸市场、超市"))
    products = {"青菜 新鲜一级": (3.5, 3), "苹果 红富士一级": (7, 6)}
    return [
        row(day, market, product, None, price, None, spec="零售", price_per_kg=2 * price)
        for product, prices in products.items()
        for market, price in zip(("上海全市均价", "甲区 某菜市场"), prices, strict=True)
    ]


def tanzania(site, file=None, day=MONDAY):
    crops = ["Maize", "Rice", "Beans", "Sorghum", "Bulrush millet", "Finger millet", "Round Potato"]
    rows = [
        "|".join(["Region", "Week", *crops]),
        "Pwani|Current" + "|1,100" * len(crops),
        "|Previous" + "|1,000" * len(crops),
        "|Change" + "|10.0%" * len(crops),
    ]
    title = f"Weekly Market Bulletin {day:%d} - {day.day + 4:02} {day:%B, %Y}"
    path = quote(f"/uploads/documents/en-1709900000-{title}.pdf")
    serve_file(site, path, file or pdf([title], rows))
    pages = {None: '<a href="?page=2">2</a>', "2": f'<a href="{path}">{title}</a>'}
    site.route("/publications/market-bulletin", lambda r: page(pages[r.params.get("page")]))
    same = {"price_per_kg": 1100, "region": "Pwani"}
    return [row(day, "Pwani", crop, None, 1100, None, **same) for crop in crops]
