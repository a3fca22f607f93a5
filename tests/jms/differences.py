"""Checks that every test which fails on ActiveMQ shows a known difference from Penstock."""

import pathlib
import sys
from xml.etree import ElementTree

# docs/activemq.md describes each of these differences.
KNOWN = {
    "unsupportedFeaturesAreRefusedByName",
    "xpathSelectorIsRefused",
    "overlongNameIsAnInvalidDestinationException",
    "batchOutOfOrderNeverSettlesWhatWasNotSeen",
    "recoverDeliversAgainWhatWasNotAcknowledged",
    "afterACrashWhatMayHaveBeenSeenIsFlagged",
    "countGoesOnFromConsumerToConsumerAndThroughACrash",
    "everyModeRidesThroughACrash",
    "redeliveryAfterACrashKeepsItsMessageId",
    "hundredThousandSynchronousSendsThroughTenKillsAreNeitherLostNorDoubled",
    "everyWayOfSendingKeepsOrderAndLosesNothingAtClose",
    "browserSeesEveryMessageAndTakesNone",
    "selectorFindsAMatchBehindThousandsOfOthers",
    "deliveryTimeHoldsAMessageBackThroughACrash",
    "scheduledMessageIsPassedByLaterOnes",
    "durableNoLocalLeavesOutTheClientIdOnAnyConnection",
    "itGoesWhenDeletedOrWithItsConnection",
    "emojiAndNulSurviveInPropertiesAndMaps",
    "anotherConnectionJoinsAndAThirdDecides",
    "stepOutOfTurnIsXaerProtoAndChangesNothing",
    "unknownBranchIsXaerNota",
    "losingOneOfItsConnectionsRollsTheWholeBranchBack",
    "branchWhoseAcknowledgementWasLostCannotBePrepared",
    "replayOfOneConnectionsShareIsNotTakenForTheWholeBranch",
    "reconnectingClientCommitsItsSendsOnce",
    "rollbackOfAResumedBranchLosesNothing",
}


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
    for name, why in sorted(failed.items()):
        print(f"{'listed' if name in KNOWN else 'NOT LISTED'}: {name}: {why}")
    for name in sorted(KNOWN - failed.keys()):
        print(f"listed, but passed this time: {name}")
    print(f"{len(cases)} tests ran on ActiveMQ, and {len(failed)} methods differ.")
    return int(not cases or not failed.keys() <= KNOWN)


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
