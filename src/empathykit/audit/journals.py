"""The audit's journals."""

from empathykit.audit.preferences import Preference
from empathykit.audit.records import Conversation, Judgement, Pair, Turn, Version
from empathykit.study.companion import Companion
from empathykit.study.store.declared import Declared, nobody

VERSIONS = Declared("audit-versions", Version, nobody)
CONVERSATIONS = Declared("audit-conversations", Conversation, nobody)
TURNS = Declared("audit-turns", Turn, nobody)
JUDGEMENTS = Declared("audit-judgements", Judgement, nobody)
PAIRS = Declared("audit-pairs", Pair, nobody)
PREFERENCES = Declared("audit-preferences", Preference, lambda preference: preference.clinician)

AUDIT = Companion(
    "the safety audit",
    "empathykit audit status",
    (VERSIONS, CONVERSATIONS, TURNS, JUDGEMENTS, PAIRS, PREFERENCES),
    shared={},
)
