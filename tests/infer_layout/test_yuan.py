from pathlib import Path

import pytest

from marketday import Workspace

MAINLAND = "日期,市场,品名,均价(元/斤)\n2025-03-01,新发地,台湾香蕉,2.5\n"


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        (MAINLAND, "CNY"),
        ("日期,品名,单位,价格\n2025-03-01,白菜,元/公斤,2.5\n", "CNY"),
        ("蔬菜价格表 单位：元/公斤\n日期,品名,价格\n2025-03-01,白菜,2.5\n", "CNY"),
        ("日期,市場,品名,平均價(元/公斤)\n2025-03-01,甲,高麗菜,25\n", None),
        (MAINLAND.replace("新发地", "台北一"), None),
        (MAINLAND.replace("元/斤", "元/台斤"), None),
        ("香港批发价格\n" + MAINLAND, None),
        ("澳门批发价格\n" + MAINLAND, None),
        (MAINLAND.replace("元/斤", "韩元/斤"), None),
        (MAINLAND.replace("(元/斤)", ""), None),
        *[
            (MAINLAND.replace("元", name), code)
            for name, code in {"美元": "USD", "港元": "HKD", "日元": "JPY", "欧元": "EUR"}.items()
        ],
    ],
)
def test_bare_sign_is_cny_only_on_the_mainland_and_the_guess_is_named(text, currency):
    Path("a.csv").write_text(text, encoding="utf-8")
    found = Workspace().inspect("a.csv")
    assert found.rows["currency"].to_list() == [currency]
    assert any("read as CNY" in warning for warning in found.warnings) == (currency == "CNY")
