"""The stored form of how a model's columns are derived from a long export."""

from labimbalance.storage._archive import require
from labimbalance.storage._codec import record
from labimbalance.tables.reshape.derivations import is_whole
from labimbalance.tables.rules.pivot import Measurement, Pivot, Window

PIVOT_FORMS = (
    record(
        "pivot",
        Pivot,
        "keys test value unit specimen time reported near outcome_time discharge_time outcome_test "
        "each_specimen window timezone file_order dayfirst measurements columns",
        lambda pivot: require(is_whole(pivot), "a derived column has no test or summary"),
    ),
    record("measurement", Measurement, "name test label specimens codes units rule"),
    record("window", Window, "start end look_back is_pair in_numbers horizon"),
)
