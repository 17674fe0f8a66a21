"""A small generated file for each built-in layout, and the rows that it must give."""

import io

import openpyxl

from tests.support.builtin_samples import DAYS, row


def workbook(lines, sheet="Sheet1"):
    """Each line has "|" between its cells."""
    book = openpyxl.Workbook()
    book.active.title = sheet
    for line in lines:
        book.active.append([text or None for text in line.split("|")])
    book.save(file := io.BytesIO())
    return file.getvalue()


def agmarknet():
    text = (
        ",,,Price (Rs./Quintal),,Arrival (Metric Tonnes),\n"
        'Commodity Group,Commodity,MSP (Rs./Quintal) 2023-24,"Price on 05 Mar, 2024",'
        '"Price on 04 Mar, 2024","Arrival on 05 Mar, 2024","Arrival on 04 Mar, 2024"\n'
        "Cereals,Ragi,3500.00,3100.00,3200.00,8.00,9.00\n"
    )
    return text.encode(), [
        row(DAYS[0], None, "Ragi", None, 3100, None, volume=8, price_per_kg=31),
        row(DAYS[1], None, "Ragi", None, 3200, None, volume=9, price_per_kg=32),
    ]


def kamis_kenya():
    lines = [
        "Commodity|Classification|Grade|Sex|Market|Wholesale|Retail|Supply Volume|County|Date",
        f"Beans|Yellow|-|-|Wote|120.00/Kg|150.00/Kg|900|Makueni|{DAYS[0]}",
    ]
    return workbook(lines), [
        row(DAYS[0], "Wote", "Beans", None, price, None, spec=f"Yellow {trade}", price_per_kg=price)
        | {"region": "Makueni"}
        for trade, price in [("Wholesale", 120), ("Retail", 150)]
    ]


def namdevco():
    lines = [
        "||Volumes|Volumes|Volumes|Prices ($/Unit)|Prices ($/Unit)|Prices ($/Unit)",
        "Commodity|Unit" + "|4/3/2024|5/3/2024|Increase/Decrease" * 2,
        "ROOT CROPS",
        "Eddoes|Kg|300|400|100|12|15|3",
    ]
    market = "Norris Deonarine Northern Wholesale Market"
    return workbook(lines), [
        row(DAYS[0], market, "Eddoes", None, 15, None, volume=400, category="ROOT CROPS"),
        row(DAYS[1], market, "Eddoes", None, 12, None, volume=300, category="ROOT CROPS"),
    ]


def tcb():
    today, earlier = "|অদ্যকার মূল্য(টাকায়)", "|এক সপ্তাহ পূর্বের মূল্য"
    lines = [
        f"পণ্যের নাম|মাপের একক{today * 2}{earlier * 2}",
        f"||{DAYS[0]}|{DAYS[0]}|2024-02-27|2024-02-27",
        "চাল|" + "|সর্বনিম্ন|সর্ব্বোচ্চ" * 2,
        "আলু|প্রতি কেজি|30|40|25|35",
    ]
    return workbook(lines), [row(DAYS[0], "Dhaka", "আলু", 30, None, 40, price_per_kg=35)]
