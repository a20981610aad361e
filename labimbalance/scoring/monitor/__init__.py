"""Quality control for a model in use: control charts over the periods of a new table."""

from labimbalance.scoring.monitor._charts import Measure
from labimbalance.scoring.monitor._limits import FALSE_ALARMS, MEMORY, USUAL_VARIATION, WEIGHT
from labimbalance.scoring.monitor._periods import Baseline, Every
from labimbalance.scoring.monitor._run import MonitoringRecord, monitor
