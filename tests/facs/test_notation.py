import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.errors import InputError
from afa.facs.notation import Action, format_code, parse_code


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("26+1+2+5B", "1+2+5B+26"),
        ("au01, AU 2; au_5b  26", "1+2+5B+26"),
        ("R12A + r14a", "R12A+R14A"),
        ("B22+22B", "22B+B22"),
        ("AU L12 c", "L12C"),
        ("A12+AD19+M57", "A12+19+57"),
        ("4X+7z", "4B+7E"),
        ("12.0", "12"),
        ("６＋１２Ｂ", "6+12B"),
        ("Neutral", "0"),
        ("AU0", "0"),
    ],
)
def test_codes_as_coders_type_them(typed, meant):
    assert format_code(parse_code(typed)) == meant


@pytest.mark.parametrize("typed", ["1.2", "smile", "12F", "20+25±16", "0+12", "125", "+", "1-4", "LR12"])
def test_what_is_no_code_is_refused(typed):
    with pytest.raises(InputError, match="not a FACS code"):
        parse_code(typed)


ACTIONS = st.builds(
    Action, st.integers(1, 99), st.sampled_from(["", *"LRTBAU"]), st.none() | st.integers(1, 5)
)


@given(
    st.sets(ACTIONS, min_size=1),
    st.sampled_from(["+", " + ", ", ", ";", " "]),
    st.sampled_from([str.lower, str.upper]),
)
def test_any_code_survives_any_separator_and_case(actions, separator, case):
    assert set(parse_code(case(separator.join(map(str, actions))))) == actions
