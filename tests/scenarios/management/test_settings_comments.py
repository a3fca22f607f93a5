"""A comment in the settings file never takes part of a value that decides who has rights."""

import pytest

from support.broker import penstock


def show(home, text):
    (home / "penstock.conf").write_text(text)
    return penstock(home, "config", "show", "--config", home / "penstock.conf")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('directory.admin_groups = "MQ Admins #2"', '"MQ Admins #2"'),
        ("directory.admin_groups = 'MQ Admins ;2' # the second site", '"MQ Admins ;2"'),
        ('directory.admin_groups = ops, "MQ Admins #2"', 'ops, "MQ Admins #2"'),
        ('directory.admin_groups = "a #1", "b"', '"a #1", "b"'),
        ("directory.admin_groups = C#, o'brien", "C#, o'brien"),
        ("directory.admin_groups = # nobody", ""),
        ("ldap.base = o=O'Brien # it's ours", "o=O'Brien"),
        ('node.name = "mq #2"', '"mq #2"'),
        ("log.level = debug #for now", "debug"),
    ],
)
def test_a_quoted_value_is_read_whole_and_shown_so_that_it_reads_back(tmp_path, line, shown):
    settings = show(tmp_path, f"[auth] ; a heading\n{line}\n").stdout

    assert f"{line.split()[0]} = {shown}" in settings.splitlines()
    assert show(tmp_path, settings).stdout == settings


@pytest.mark.parametrize(
    ("line", "cut"),
    [
        ("directory.admin_groups = MQ Admins #2", "#2"),
        ("directory.app_groups = MQ Apps # 2", "# 2"),
        ('directory.admin_groups = "MQ Admins #2', "#2"),
        ("directory.viewer_groups = cn=a,dc=com ; cn=b,dc=com", "; cn=b,dc=com"),
        ("directory.operator_groups = #ops", "#ops"),
        ("ldap.group_base = ou=Site #2,dc=com", "#2,dc=com"),
    ],
)
def test_a_comment_that_could_be_part_of_a_group_is_refused(tmp_path, line, cut):
    result = show(tmp_path, f"\n{line}\n")

    assert result.returncode == 1
    assert f'line 2: "{cut}" could be a comment' in result.stderr and "quotes" in result.stderr
