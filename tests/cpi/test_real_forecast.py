from datetime import date

import pytest

MONTHS = [date(2021 + n // 12, n % 12 + 1, 15) for n in range(24)]


@pytest.mark.slow
def test_a_real_forecast_needs_no_index_for_the_series_that_are_not_selected(desk):
    desk.prices([f"{day},North,Maize,kg,{100 + n}" for n, day in enumerate(MONTHS)])
    desk.prices([f"{day},Gulu,Maize,kg,1500" for day in MONTHS], "uganda", "UGX")
    desk.index("month,index|" + "|".join(f"{day:%Y-%m},{100 + n}" for n, day in enumerate(MONTHS)))
    desk.index("month,index|2022-01,100|2022-02,101", source="ubos", currency="UGX")
    analyst = desk.workspace.analyze
    assert analyst.forecast(market="North")["forecast"].to_list() == [123] * 3
    assert analyst.forecast(market="North", real="2021-01")["forecast"].to_list() == [100] * 3
