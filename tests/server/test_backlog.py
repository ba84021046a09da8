"""Whose turn it is, without processes."""

from function.server import backlog as limits
from function.server.backlog import Backlog, Call
from function.server.origin import read_origin
from tests.server.running import request


def call(composition, name="xr", **spec):
    return Call(request(composition, name=name, spec=spec).SerializeToString(), answer=None)


def filled(calls):
    backlog = Backlog()
    for each in calls:
        assert backlog.add(each) == []
    return backlog


def drain(backlog, *, slow):
    order = []
    while each := backlog.first_slow() if slow else backlog.first_ordinary():
        backlog.take(each)
        order.append(each)
    return order


def test_compositions_take_turns():
    a1, a2, a3, b1, b2 = calls = [call(name) for name in "aaabb"]
    assert drain(filled(calls), slow=False) == [a1, b1, a2, b2, a3]


def test_a_costly_composition_gets_equal_time_not_equal_turns():
    costly, cheap = [call("a") for _ in range(3)], [call("b") for _ in range(20)]
    backlog = filled(costly + cheap)
    order = ""
    while each := backlog.first_ordinary():
        backlog.take(each)
        backlog.charge(each, 0.5 if each in costly else 0.0625)
        order += "A" if each in costly else "b"
    assert order == "AbbbbbbbbAbbbbbbbbAbbbb"


def test_one_slow_xr_marks_only_itself_however_often_it_fails():
    bad, sibling = call("a", "bad"), call("a", "good")
    backlog = filled([bad, sibling])
    for _ in range(5):
        backlog.note_slow(bad)
    assert (drain(backlog, slow=False), drain(backlog, slow=True)) == ([sibling], [bad])


def test_a_new_spec_gets_a_fresh_start():
    backlog = Backlog()
    backlog.note_slow(call("a", size=10**9))
    assert backlog.is_slow(call("a", size=10**9))
    assert not backlog.is_slow(call("a", size=1))


def test_two_slow_xrs_mark_their_composition_until_one_render_is_quick():
    known, unknown, other = call("a", "one"), call("a", "three"), call("b")
    backlog = filled([known, unknown, other])
    backlog.note_slow(known)
    backlog.note_slow(call("a", "two"))
    assert (drain(backlog, slow=False), drain(backlog, slow=True)) == ([other], [unknown, known])
    backlog.note_quick(unknown)
    assert (backlog.is_slow(call("a", "four")), backlog.is_slow(known)) == (False, True)


def test_a_full_queue_drops_from_its_longest_line():
    crowd = [call("a") for _ in range(limits.MAX_CALLS)]
    backlog = filled(crowd)
    late = call("a")
    assert backlog.add(late) == [late]
    assert backlog.add(call("b")) == [crowd[-1]]
    assert backlog.size == limits.MAX_CALLS


def test_the_queue_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 25_000)
    backlog = filled([call("a", pad="x" * 10_000), large := call("a", pad="x" * 10_000)])
    assert backlog.add(call("b", pad="x" * 6_000)) == [large]


def test_a_composition_is_known_whatever_the_order_of_its_input():
    def written(*keys):
        entries = b""
        for key in keys:
            message = request("a")
            entry = type(message.input)()
            entry.update({key: message.input[key]})
            entries += entry.SerializeToString()
        return b"\x22" + bytes([len(entries)]) + entries

    assert written("kind", "inline") != written("inline", "kind")
    assert read_origin(written("kind", "inline")) == read_origin(written("inline", "kind"))
    assert read_origin(written("kind", "inline")) != read_origin(written("kind", "source"))


def test_a_request_cut_off_anywhere_has_an_origin():
    content = request("a", name="cart", namespace="shop", tag="t").SerializeToString()
    assert read_origin(content)[2:4] == ("Demo/shop/cart", "t")
    assert {read_origin(content[:end]).tag for end in range(len(content))} == {"", "t"}
