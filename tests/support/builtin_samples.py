"""A small fake site for each built-in source, and the rows that a crawl of it must give.

A function named after a source serves its site on a practice market, and returns the expected rows.
"""

import base64
import json
from datetime import date, datetime

from marketday.practice import Response
from tests.support.ecb_site import EcbSite

KEY = "not-a-real-key"
DAYS = [date(2024, 3, 5), date(2024, 3, 4)]


def row(day, market, product, low, avg, high, **more):
    prices = {"low": low, "avg": avg, "high": high}
    return {"date": day, "market": market, "product": product, **prices, **more}


def quotes(count):
    """Newest first, and all different."""
    return [(DAYS[n * 2 // count], f"菜{n}", n + 1, n + 2, n + 4) for n in range(count)]


def as_json(value):
    return Response(json.dumps(value).encode(), content_type="application/json")


def serve_file(site, path, content):
    site.route(path, lambda _: Response(content, content_type="application/octet-stream"))


def page(content):
    return Response(f"<html><body>{content}</body></html>".encode())


def table(attributes, rows):
    lines = ("".join(f"<td>{cell}</td>" for cell in cells) for cells in rows)
    return f"<table {attributes}>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def days_between(first, last, format):
    first, last = (datetime.strptime(text, format).date() for text in (first, last))  # noqa: DTZ007
    return [day for day in DAYS if first <= day <= last]


def xinfadi(site):
    keys = ["pubDate", "prodName", "lowPrice", "avgPrice", "highPrice"]
    same = {"prodCat": "蔬菜", "place": "冀", "specInfo": "", "unitInfo": "斤", "userCreate": "a"}

    def answer(request):
        number, size = int(request.params["current"]), int(request.params["limit"])
        first, last = request.params["pubDateStartTime"], request.params["pubDateEndTime"]
        found = [
            {"id": n, **dict(zip(keys, map(str, quote), strict=True)), **same}
            for n, quote in enumerate(quotes(6))
            if first <= str(quote[0]) <= last
        ]
        listed = found[(number - 1) * size : number * size]
        return as_json({"current": number, "limit": size, "count": len(found), "list": listed})

    site.route("/getPriceData.html", answer)
    return [row(day, "北京新发地", *q, unit="斤", origin="冀") for day, *q in quotes(6)]


def xinfadi_html(site):
    header = ["品名", "最低价", "平均价", "最高价", "规格", "单位", "发布日期", ""]
    rows = [[*q, "普通", "斤", day, ""] for day, *q in quotes(30)]
    for n in (1, 2):
        listed = table("class=hq_table", [header, *rows[(n - 1) * 20 : n * 20]])
        response = page(f"<em>共<em>30</em>条</em>{listed}")
        site.route(f"/marketanalysis/0/list/{n}.shtml", lambda _, response=response: response)
    return [row(day, "北京新发地", *q, unit="斤", spec="普通") for day, *q in quotes(30)]


def yimutian(site):
    products = {"11": "黄桃", "12": "西瓜"}
    links = "".join(f"<li><a data-id={id}>{name}</a></li>" for id, name in products.items())

    def chart(request):
        title = f"一亩田{DAYS[0]}{products[request.params['productId']]}价格行情分布"
        entries = [["湖南", 8], {"name": "河南", "y": 3}]
        return as_json({"status": 0, "data": {"title": title, "dataList": entries}})

    site.route("/chandi/", lambda _: page("<div id=purchase_wrapper><a data-id=1>水果</a></div>"))
    site.route("/common/nav_chandi_1", lambda _: page(f"<ul class=cate_detail_con>{links}</ul>"))
    site.route("/chandi/location_charts", chart)
    return [
        row(DAYS[0], "一亩田", name, None, price, None, origin=province, unit=None)
        for name in products.values()
        for province, price in [("湖南", 8), ("河南", 3)]
    ]


def vipveg(site):
    rows = [
        [name, "某市场", f"￥{low}", f"￥{high}", f"￥{avg}", day]
        for day, name, low, avg, high in quotes(30)
    ]
    for n in (1, 2):
        listed = table("", ["甲乙丙丁戊己", *rows[(n - 1) * 25 : n * 25]])
        pager = "<div id=pager><span><b>2</b><b>99</b></span></div>"
        response = page(table("class=m_t_5", [[listed]]) + pager)
        site.route(
            f"/price/2024/all/m3d-1cta-1by-1p{n}.html", lambda _, response=response: response
        )
    return [row(day, "某市场", *q, unit=None) for day, *q in quotes(30)]


def chengyang(site):
    keys = ["ReleaseTime", "PName", "LPrice", "PPrice", "MPrice"]

    def answer(request):
        number, same = int(request.params["pageNum"]), {"PSort": request.params["reltime"]}
        found = [dict(zip(keys, map(str, q), strict=True), Standard="", **same) for q in quotes(20)]
        listed = found[(number - 1) * 18 : number * 18]
        return as_json({"total": 20, "pageSize": 18, "totalPage": 2, "list": listed})

    site.route("/pages.php", answer)
    return [
        row(day, "青岛城阳", *q, category=category)
        for category in ("蔬菜", "果品", "水产品", "副食品")
        for day, *q in quotes(20)
    ]


def mofcom(site):
    vegetables = [*range(170060, 170150, 10), 170260, 170340]
    header = ["地区", "市场", "当日价格", "前一日价格", "环比", "走势图"]
    rows = [[region, "某市场", 4, 5, "-20%", "<a href=x>图</a>"] for region in ("新疆", "兵团")]

    def answer(request):
        title = f"<span class=font25px>{DAYS[0]}菜{request.params['commdityid']}批发价格行情</span>"
        unit = "<span class=font14px000>(单位：元/公斤)</span>"
        listed = table("id=goaler", [header, *rows])
        return page(f"<div class=secondbiaotitle>{title}{unit}</div>{listed}")

    site.route("/cif/seach.fhtml", answer)
    return [
        row(DAYS[0], "某市场", f"菜{id}", None, 4, None, price_per_kg=4, region=region)
        for id in [*vegetables, 150010, 130014, 130025, 280020]
        for region in ("新疆", None)
    ]


def serve_farm_trans(site, records):
    def answer(request):
        first, last = request.params["StartDate"], request.params["EndDate"]
        found = [record for record in records if first <= record["交易日期"] <= last]
        return as_json(found[int(request.params["$skip"]) :][: int(request.params["$top"])])

    site.route("/Service/OpenData/FromM/FarmTransData.aspx", answer)


def taiwan(site):
    same = {"市場代號": "104", "市場名稱": "台北二", "作物代號": "1", "中價": 99, "交易量": 7}
    keys = ["交易日期", "作物名稱", "下價", "平均價", "上價"]
    dated = [[f"113.{day:%m.%d}", *q] for day, *q in quotes(6)]
    serve_farm_trans(site, [dict(zip(keys, q, strict=True), **same) for q in dated])
    return [row(day, "台北二", *q, volume=7, price_per_kg=q[2]) for day, *q in quotes(6)]


AFCD = "/english/agriculture/agr_fresh/files/Wholesale_Prices.csv"


def hongkong(site):
    header = (
        "ENGLISH CATEGORY,中文類別,FRESH FOOD CATEGORY,鮮活食品類別,FOOD TYPE,食品種類,"
        "PRICE (THIS MORNING),價錢 (今早),UNIT,單位,INTAKE DATE,來貨日期,"
        "SOURCE OF SUPPLY (IF APPROPRIATE),供應來源 (如適用),PROVIDED BY,資料來源,"
        "Last Revision Date,最後更新日期"
    )
    line = (
        "{0},類,Vegetables,蔬菜,Kale,芥蘭,{1},{1},($ / Catty),(元／斤),(Today),今天,,,A,甲,{2},{2}"
    )
    wholesale, farm = "Average Wholesale Prices", "Reference Farm Gate Price"
    lines = [
        *(header, line.format(wholesale, "9.0 ", "5/3/2024"), "," * 17),
        *(header, line.format(farm, "No supply today", "4/3/2024")),
    ]
    site.route(
        AFCD, lambda _: Response("\r\n".join([*lines, ""]).encode(), content_type="text/csv")
    )
    return [
        row(DAYS[0], "香港", "芥蘭", None, 9, None, spec=wholesale, currency="HKD"),
        row(DAYS[1], "香港", "芥蘭", None, None, None, spec=farm, currency="HKD"),
    ]


def kalimati(site):
    prices = {"minprice": "80.00", "maxprice": "90.00", "avgprice": "86.00"}
    item = {"commodityname": "Okra", "commodityunit": "KG", **prices}
    response = as_json({"status": 200, "date": str(DAYS[0]), "prices": [item]})
    site.route("/api/daily-prices/en", lambda _: response)
    return [row(DAYS[0], "Kalimati", "Okra", 80, 86, 90, currency="NPR", price_per_kg=86)]


def _serve_mandi(site, resource, key_case, days):
    def answer(request):
        sorts = [name for name in request.params if name.startswith("sort[")]
        if request.params["api-key"] != KEY or len(sorts) < 8:
            return as_json({"error": "Key not authorised"})
        place = {"state": "Bihar", "district": "Patna", "market": "Barh", "commodity": "Onion"}
        kind = {"variety": "Red", "grade": "FAQ"}
        prices = {"min_price": 900, "max_price": "1300", "modal_price": 1000}
        dates = [f"{day:%d/%m/%Y}" for day in days]
        found = [
            {key_case(k): v for k, v in {**place, **kind, **prices, "arrival_date": day}.items()}
            for day in dates
            if request.params.get("filters[Arrival_Date]", day) == day
        ]
        return as_json({"total": len(found), "records": found[int(request.params["offset"]) :]})

    site.route(f"/resource/{resource}", answer)
    same = {"spec": "Red FAQ", "price_per_kg": 10, "region": "Bihar"}
    return [row(day, "Barh", "Onion", 900, 1000, 1300, **same) for day in days]


def datagovin(site):
    return _serve_mandi(site, "9ef84268-d588-465a-a308-a864a43d0070", str, DAYS[:1])


def datagovin_history(site):
    return _serve_mandi(site, "35985678-0d79-46b4-9ed6-6f13308a1d24", str.title, DAYS)


def usda(site):
    def answer(request):
        if (
            request.headers["Authorization"]
            != f"Basic {base64.b64encode(f'{KEY}:'.encode()).decode()}"
        ):
            return Response(status=403)
        days = days_between(
            *request.params["q"].removeprefix("report_begin_date=").split(":"), "%m/%d/%Y"
        )
        goods = {"commodity": request.path.split("/")[4], "variety": "HASS", "item_size": "N/A"}
        goods |= {"properties": "Red", "organic": "N"}
        terms = {"package": "10 kg cartons", "low_price": "30.00", "high_price": "32.00"}
        same = {"market_location_name": "New York", "origin": "N/A", **goods, **terms}
        same["market_location_state"] = "NY"
        found = [{"report_date": f"{day:%m/%d/%Y}", **same} for day in days]
        # Like the site, it truncates a long response. Here the limit is one row.
        return as_json({"stats": {"totalRows": len(found)}, "results": found[:1]})

    reports = ["2314", "2315", "2316"]
    for report in reports:
        site.route(f"/services/v1.2/reports/{report}/Report%20Details", answer)
    same = {"spec": "HASS Red", "origin": None, "unit": "10 kg cartons", "region": "NY"}
    return [row(day, "New York", id, 30, None, 32, **same) for day in DAYS for id in reports]


def sniim(site):
    folder = "/nuevo/Consultas/MercadosNacionales/PreciosDeMercado/Agricolas"
    markets = {"-1": "Todos", "1": "Puebla: Central", "2": "Sonora: Mercado", "3": "Cerrado"}
    options = "".join(f'<option value="{id}">{name}</option>' for id, name in markets.items())
    header = ["Producto", "Calidad", "Presentación", "Origen"]
    header += ["Precio Mín", "Precio Max", "Precio Frec", "Obs."]
    cells = ["Papa", "Primera", "Arpilla de 20 kg.", "Sonora", "10.00", "14.00", "11.00", ""]

    def answer(request):
        params = request.params
        days = days_between(params["fechaInicio"], params["fechaFinal"], "%d/%m/%Y")
        if params["DestinoId"] == "3" or not days:
            return page("NO HAY REGISTROS")
        rows = [header, ["Hortalizas"], cells]
        if params["fechaInicio"] != params["fechaFinal"]:
            rows = [["Fecha", *header], rows[1], *([f"{day:%d/%m/%Y}", *cells] for day in days)]
        pages = len(days) if params["DestinoId"] == "2" else 1
        listed = table("id=tblResultados", rows[:3] if pages > 1 else rows)
        return page(f"<span id=lblPaginacion>Página  1 de  {pages}</span>{table('', [[listed]])}")

    form = page(f"<select name=ddlDestino>{options}</select>")
    site.route(f"{folder}/ConsultaFrutasYHortalizas.aspx", lambda _: form)
    site.route(f"{folder}/ResultadosConsultaFechaFrutasYHortalizas.aspx", answer)
    return [
        row(day, markets[id], "Papa", 10, 11, 14, category="Hortalizas", price_per_kg=11)
        for day in DAYS
        for id in "12"
    ]


def izmir(site):
    prices = {"AsgariUcret": 10, "AzamiUcret": 20, "OrtalamaUcret": 15}
    item = {"MalAdi": "AYVA  EŞME ", "Birim": "KG", "MalTipAdi": "MEYVE", "tarih": None, **prices}
    bulletin = as_json({"BultenTarihi": f"{DAYS[0]}T00:00:00", "HalFiyatListesi": [item]})
    site.route(f"/api/ibb/halfiyatlari/sebzemeyve/{DAYS[0]}", lambda _: bulletin)
    site.route(f"/api/ibb/halfiyatlari/sebzemeyve/{DAYS[1]}", lambda _: Response(status=204))
    return [row(DAYS[0], "İzmir", "AYVA EŞME", 10, 15, 20, category="MEYVE", currency="TRY")]


HDX = (
    "/dataset/wfp-food-prices-for-kenya/resource/517ee1bf-2437-4f8c-aa1b-cb9925b9d437"
    "/download/wfp_food_prices_ken.csv"
)


def wfp(site):
    text = (
        "date,admin1,market,market_id,category,commodity,unit,priceflag,pricetype,currency,price\n"
        f'{DAYS[0]},Coast,Lamu,7,cereals,Maize,90 KG,"actual,aggregate",Wholesale,KES,1800\n'
    )
    site.route(HDX, lambda _: Response(text.encode(), content_type="text/csv"))
    same = {"spec": "Wholesale", "price_per_kg": 20, "region": "Coast"}
    return [row(DAYS[0], "Lamu", "Maize", None, 1800, None, **same)]


def ecb(site):
    EcbSite(site).fix(str(DAYS[0]), usd="1.25", cny="7.5")
    rates = {"CNY": 7.5, "USD": 1.25}
    return [{"date": DAYS[0], "currency": c, "rate": r, "base": "EUR"} for c, r in rates.items()]


CONAB = "/downloads/arquivos/PrecosSemanalUF.txt"


def conab(site):
    header = (
        "produto;classificao_produto;id_produto;uf;regiao;ano;mes;data_inicial_final_semana;semana;"
        "dsc_nivel_comercializacao;valor_produto_kg\n"
    )
    line = "{} ;TIPO 1 ;7;PI ;NORDESTE ;2024;3;04-03-2024 - 08-03-2024 ;1;VAREJO ;1,25\n"
    text = header + line.format("FEIJÃO") + line.format("OVOS DE PATA")
    serve_file(site, CONAB, text.encode("cp1252"))
    same = {"spec": "TIPO 1 VAREJO", "region": "PI"}
    return [
        row(DAYS[1], "PI", name, None, 1.25, None, **same, price_per_kg=per_kg)
        for name, per_kg in [("FEIJÃO", 1.25), ("OVOS DE PATA", None)]
    ]


def ankara(site):
    header = ["Ürün Adı", "Ürün Türü", "Birim", "En Düşük Fiyat (₺)", "En Yüksek Fiyat (₺)"]

    def answer(request):
        if not (kind := request.params.get("type")):
            return page('<meta name="csrf-token" content="abc">')
        if (request.params["_token"], request.headers["X-CSRF-TOKEN"]) != ("abc", "abc"):
            return Response(status=403)
        cells = [kind, "Tür", "kg", "7,50", "1.200,00", request.params["date"]]
        cells = ["Kayıtlı veri bulunamadı"] if kind == "fish" else cells
        return page(table('class="table table-custom"', [[*header, "Tarih"], cells]))

    site.route("/hal-fiyatlari", answer)
    kinds = ("fruit", "vegetable", "imported")
    return [row(day, "Ankara", kind, 7.5, None, 1200) for day in DAYS for kind in kinds]


def pihps(site):
    def answer(request):
        days = days_between(request.params["start_date"], request.params["end_date"], "%Y-%m-%d")
        prices = {f"{day:%d/%m/%Y}": f"1{day.day},500" for day in days}
        group, item = {"no": "IV", "name": "Cabai", "level": 1}, {"no": 1, "name": "Cabai Hijau "}
        return as_json({"data": [group | prices, item | {"level": 2} | prices]})

    site.route("/hargapangan/WebSite/TabelHarga/GetGridDataDaerah", answer)
    return [
        row(day, "Indonesia", "Cabai Hijau", None, price, None, spec="Retail", price_per_kg=price)
        for day, price in zip(DAYS, (15_500, 14_500), strict=True)
    ]


def ocpv(site):
    header = ["Marché", "Produit", "Prix Mini", "Prix Moyen", "Prix Maxi"]
    rows = [["Bouaké", f"Igname {n}", "900", "1 000,5", "1 100"] for n in range(12)]

    def answer(request):
        listed = rows[(int(request.params["page"]) - 1) * 10 :][:10]
        if listed and request.params["dateDebut"] == request.params["dateFin"] == str(DAYS[1]):
            return page(table("", [header, *listed]))
        return page("<div class=listeempty>Rien</div>")

    site.route("/tableauprix_details", answer)
    return [row(DAYS[1], "Bouaké", cells[1], 900, 1000.5, 1100, unit=None) for cells in rows]


def serve_kamis(site, day, vegetables):
    def answer(request):
        if {request.params["p_cert_key"], request.params["p_cert_id"]} != {KEY}:
            return as_json({"data": ["900"]})
        wanted = request.params["p_regday"], request.params["p_item_category_code"]
        return as_json(vegetables if wanted == (str(day), "200") else {"data": ["001"]})

    site.route("/service/price/xml.do", answer)


def kamis_korea(site):
    item = {"item_name": "무", "kind_name": "가을", "rank": "상품", "unit": "1kg"}
    prices = {"day1": "당일", "dpr1": "2,100", "day2": "1일전", "dpr2": "1,900"}
    serve_kamis(site, DAYS[0], {"data": {"error_code": "000", "item": [item | prices]}})
    return [row(DAYS[0], "전국 평균", "무", None, 2100, None, spec="가을 상품", price_per_kg=2100)]


def qatar(site):
    origins = {"12": "Qatar", "13": "Jordan"}

    def answer(request):
        item = {"id": "1", "name": "Okra", "Source": origins[request.params["id"]], "Unit": "Box"}
        terms = {"Size": "4", "PackPrice": "30", "price": "7.5", "date": f"{DAYS[0]:%d/%m/%Y}"}
        return as_json({"status": "sucess", "table": [item | terms]})

    site.route("/wp-content/themes/2018_mec_v1/api/dailyPrice.php", answer)
    return [
        row(DAYS[0], "Qatar Central Market", "Okra", None, 7.5, None, origin=name, price_per_kg=7.5)
        for name in origins.values()
    ]
