"""The names that a column of a ratings table may have for each role."""

# An export is checked against a study's ids and labels; a bare table stands alone. An export's
# names for a rater count there only beside an item: a reliability table's `subject` is rated.
_EXPORT, _BARE = {"export"}, {"bare"}
_BOTH = _EXPORT | _BARE

# Of two names that are present for one role, the earlier is taken.
_NAMES = (
    ("rater", _BOTH, "rater rater_id"),
    ("rater", _EXPORT, "participant_id prolific_pid prolific_id participant"),
    ("rater", _BOTH, "worker_id worker annotator annotator_id"),
    ("rater", _EXPORT, "subject_id subject pid user_id respondent_id respondent"),
    ("rater", _BOTH, "coder"),
    ("item", _BOTH, "item item_id conversation_id conv_id dialogue_id dialog_id"),
    ("item", _EXPORT, "instance_id"),
    ("item", _BARE, "response_id id conversation dialogue unit subject target"),
    ("item", _BARE, "instance_id question_id prompt_id"),
    ("source", _BOTH, "source arm"),
    ("source", _EXPORT, "condition model"),
    ("source", _BARE, "model condition"),
    ("rating", _BOTH, "rating score"),
    ("rating", _BARE, "value"),
    ("rating", _BOTH, "label answer"),
    ("dimension", _BARE, "dimension subcomponent criterion"),
    ("group", _BARE, "group rater_group"),
    ("prompt", _BARE, "prompt utterance question message query post scenario"),
    ("text", _BARE, "text response reply answer output"),
)


def _names_in(kind: str) -> dict[str, list[str]]:
    by_role: dict[str, list[str]] = {}
    for role, kinds, names in _NAMES:
        if kind in kinds:
            by_role.setdefault(role, []).extend(names.split())
    return by_role


EXPORT_NAMES = _names_in("export")
BARE_NAMES = _names_in("bare")
