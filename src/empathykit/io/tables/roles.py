"""The names that a column of a ratings table may have for each role."""

# An export is checked against a study's ids and labels; a bare table stands alone. Some names are
# safe in only one of them: a survey's `subject` rates, and a reliability table's is rated.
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
    ("source", _BOTH, "source"),
    ("source", _EXPORT, "arm condition model"),
    ("rating", _BOTH, "rating score"),
    ("rating", _BARE, "value"),
    ("rating", _BOTH, "label"),
    ("rating", _EXPORT, "answer"),
    ("dimension", _BARE, "dimension subcomponent criterion"),
    ("group", _BARE, "group rater_group"),
)


def _names_in(kind: str) -> dict[str, list[str]]:
    by_role: dict[str, list[str]] = {}
    for role, kinds, names in _NAMES:
        if kind in kinds:
            by_role.setdefault(role, []).extend(names.split())
    return by_role


EXPORT_NAMES = _names_in("export")
BARE_NAMES = _names_in("bare")
