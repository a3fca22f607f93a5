"""Checks that every test which fails on ActiveMQ shows a difference that the manual lists."""

import pathlib
import sys
from xml.etree import ElementTree

PAGE = pathlib.Path(__file__).parents[2] / "docs/migrating.md"

# The start of a row of that page's tables, and the tests that show its difference.
ROWS = {
    "`BlobMessage`": ["unsupportedFeaturesAreRefusedByName"],
    "XPath selectors": ["xpathSelectorIsRefused"],
    "Names of more than 255 bytes": ["overlongNameIsAnInvalidDestinationException"],
    "Acknowledging batches": ["batchOutOfOrderNeverSettlesWhatWasNotSeen"],
    "A client has `maximumRedeliveries=0`": [
        "recoverDeliversAgainWhatWasNotAcknowledged",
        "clientThatMakesNoRedeliveryLeavesThemToTheBroker",
    ],
    "The broker crashes": [
        "afterACrashWhatMayHaveBeenSeenIsFlagged",
        "countGoesOnFromConsumerToConsumerAndThroughACrash",
    ],
    "The client reconnects": [
        "everyModeRidesThroughACrash",
        "redeliveryAfterACrashKeepsItsMessageId",
    ],
    "The broker is killed ten times": [
        "hundredThousandSynchronousSendsThroughTenKillsAreNeitherLostNorDoubled"
    ],
    "`close()` follows": ["everyWayOfSendingKeepsOrderAndLosesNothingAtClose"],
    "A browser or selector": [
        "browserSeesEveryMessageAndTakesNone",
        "selectorFindsAMatchBehindThousandsOfOthers",
    ],
    "A message has `PenstockDeliveryTime`": [
        "deliveryTimeHoldsAMessageBackThroughACrash",
        "scheduledMessageIsPassedByLaterOnes",
    ],
    "A durable subscription has `noLocal`": ["durableNoLocalLeavesOutTheClientIdOnAnyConnection"],
    "A temporary destination is gone": ["itGoesWhenDeletedOrWithItsConnection"],
    "A property or map value contains an emoji": ["emojiAndNulSurviveInPropertiesAndMaps"],
    "The consumer of a selector-aware queue": [
        "selectorAwareQueueKeepsWhatAnAbsentConsumerSelects"
    ],
    "No filter of a forward-only queue": ["messageThatNoFilterForwardsStaysInItsQueue"],
    "A send has `scheduledJobId`": ["receivedMessageCanBeDelayedAgain"],
    "A send has `AMQ_SCHEDULED_REPEAT` alone": ["repeatWithoutAPeriodIsRefused"],
    "A consumer subscribes to the topic `>`": ["subscriberOfEveryTopicGetsNoAdvisories"],
    "A `SEND` has no `persistent` header": ["stompSendIsPersistentByDefault"],
    "A STOMP consumer sends `NACK`": ["nackIsOneFailedDelivery"],
    "A STOMP transaction that acknowledged": ["abortDeliversAgainWhatItAcknowledged"],
    "A STOMP frame has an unknown `ack` mode": ["unknownAckModeIsRefused"],
    "An AMQP address has an unknown option": ["unknownOptionInTheAddressIsRefused"],
    "A selector divides integers": ["selectorDividesIntegersWithoutAFraction"],
    "`REMOVEALL` has only one": ["removeAllWithOneBoundKeepsTheJobsBeyondIt"],
    "A producer disables timestamps": ["messageWithoutATimestampGetsItsTimeOfArrival"],
    "A connection prepares a branch": ["anotherConnectionJoinsAndAThirdDecides"],
    "A call is out of sequence": [
        "stepOutOfTurnIsXaerProtoAndChangesNothing",
        "unknownBranchIsXaerNota",
        "losingOneOfItsConnectionsRollsTheWholeBranchBack",
    ],
    "A reconnect has left a branch": [
        "branchWhoseAcknowledgementWasLostCannotBePrepared",
        "replayOfOneConnectionsShareIsNotTakenForTheWholeBranch",
    ],
    "A commit is repeated": ["reconnectingClientCommitsItsSendsOnce"],
    "The broker crashes while a branch": [
        "scheduleInAPreparedBranchFiresOnceItIsCommittedAfterACrash"
    ],
    "A resumed branch": ["rollbackOfAResumedBranchLosesNothing"],
}
KNOWN = {test for row, tests in ROWS.items() if f"\n| {row}" in PAGE.read_text() for test in tests}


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
