import pytest

from function.wording import count, did_you_mean, first, is_slip, some


def test_a_count_takes_the_plural_unless_it_is_one():
    assert [count(n, "XR") for n in (0, 1, 1200)] == ["0 XRs", "1 XR", "1,200 XRs"]
    assert [count(2, noun) for noun in ("policy", "status")] == ["2 policies", "2 statuses"]


@pytest.mark.parametrize(
    ("names", "text"), [("", ""), ("abc", "a, b, c"), ("abcde", "a, b, c and 2 more")]
)
def test_a_long_list_is_cut_short(names, text):
    assert some(list(names)) == text


def test_lines_that_are_left_out_are_counted_on_a_line_of_their_own():
    assert first(["a", "b"], 2) == ["a", "b"]
    assert first(["a", "b", "c"], 2) == ["a", "b", "and 1 more"]


def test_only_a_close_word_is_suggested():
    assert did_you_mean("REPLICASS", ["replicas", "image"]) == ' (did you mean "replicas"?)'
    assert did_you_mean("size", ["replicas", "image"]) == ""


def test_a_slip_is_one_letter_or_a_swap():
    assert is_slip("Buckte", "bucket") and is_slip("bucet", "bucket")
    assert not is_slip("basket", "bucket")
