import pytest

from coverslip.files.tables import number


@pytest.mark.parametrize(
    "text", ["1010.25", "1010,25", "1,010.25", "1.010,25", "1 010,25", "1\u00a0010,25", "1'010.25"]
)
def test_a_number_is_read_in_each_locale(text):
    assert number(text) == 1010.25
