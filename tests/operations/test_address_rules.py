"""The rules as a pure function. Nothing here opens a socket."""

import pytest

from genepool_worker.addresses import LOCAL_TARGETS, AddressRules

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
LOCAL = ["127.0.0.1", "127.9.9.9", "10.1.2.3", "172.16.0.1", "192.168.1.1", "::1", "fd12::1"]
WRAPPED_LOCAL = ["::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "2002:c0a8:101::"]
RESERVED = ["100.64.0.1", "192.0.2.1", "198.18.0.1", "240.0.0.1", "255.255.255.255", "0.0.0.1"]
RESERVED += ["fec0::1", "2001:db8::1", "64:ff9b:1::a00:1", "2001::1"]
NEVER = ["169.254.169.254", "fe80::1", "fe80::1%eth0", "0.0.0.0", "::", "224.0.0.1", "ff02::1"]
NEVER += ["::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::", "::ffff:0.0.0.0"]
NEVER += ["fd00:ec2::254", "100.100.100.200", "168.63.129.16"]
ALL = PUBLIC + LOCAL + WRAPPED_LOCAL + RESERVED + NEVER


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ([], PUBLIC),
        (["other.test"], PUBLIC),
        (["10.1.0.0/16", "::1"], [*PUBLIC, "10.1.2.3", "::1"]),
        (LOCAL_TARGETS, PUBLIC + LOCAL + WRAPPED_LOCAL),
        (["Solver.Test."], PUBLIC + LOCAL + WRAPPED_LOCAL + RESERVED),
        (["0.0.0.0/0", "::/0", "169.254.169.254"], PUBLIC + LOCAL + WRAPPED_LOCAL + RESERVED),
    ],
    ids=["default", "another host", "ranges", "embedded", "this host", "everything"],
)
def test_which_addresses_a_host_may_resolve_to(targets, expected):
    rules = AddressRules.allowing(targets)
    assert [address for address in ALL if rules.permits("solver.test", address)] == expected


@pytest.mark.parametrize("host", ["a.solver.test", "solver.test.example", "asolver.test"])
def test_a_host_is_matched_whole(host):
    assert not AddressRules.allowing(["solver.test"]).permits(host, "10.0.0.1")


@pytest.mark.parametrize("target", ["10.0.0.0/33", "solver.test:9000", "http://solver.test"])
def test_a_target_that_could_never_match_is_refused(target):
    with pytest.raises(ValueError, match="neither a host name nor a CIDR range"):
        AddressRules.allowing([target])
