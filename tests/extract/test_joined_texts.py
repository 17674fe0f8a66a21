import pickle

from hypothesis import given
from hypothesis import strategies as st

from marketday.extract.joined_texts import joined


@given(st.lists(st.text("a葱\x1f\n", max_size=3), max_size=5), st.slices(5))
def test_joined_column_reads_like_the_list(texts, part):
    column = pickle.loads(pickle.dumps(joined(texts)))
    assert [*column] == [column[n] for n in range(len(column))] == texts
    assert column[part] == texts[part]
