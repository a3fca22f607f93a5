"""Checks that the tests which fail on ActiveMQ are those that docs/jms.md lists as differences."""

import pathlib
import re
import sys
from xml.etree import ElementTree

PAGE = pathlib.Path(__file__).resolve().parents[2] / "docs/jms.md"


def failures(cases: list[ElementTree.Element]) -> dict[str, str]:
    """By the method's name, the first line of why it failed."""
    return {
        case.attrib["name"].partition("(")[0]: (fault.text or "").strip().partition("\n")[0][:160]
        for case in cases
        for fault in [*case.findall("failure"), *case.findall("error")]
    }


def main(reports: pathlib.Path) -> int:
    cases = ElementTree.parse(reports / "TEST-junit-jupiter.xml").findall("testcase")
    failed = failures(cases)
    listed = set(re.findall(r"`([a-z]+(?:[A-Z][a-z]*){3,})`(?=[^|\n]*\|$)", PAGE.read_text(), re.M))
    for name, why in sorted(failed.items()):
        print(f"{'listed' if name in listed else 'NOT LISTED'}: {name}: {why}")
    for name in sorted(listed - failed.keys()):
        print(f"listed, but passed this time: {name}")
    print(f"{len(cases)} tests ran on ActiveMQ, and {len(failed)} methods differ.")
    return int(not cases or not failed.keys() <= listed)


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
