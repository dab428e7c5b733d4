"""Every study, in the report's order. A new one needs a folder here, a rule file, and its place in this list."""

from reshift.studies.label_shift.study import LabelShiftStudy
from reshift.studies.natural.study import NaturalStudy
from reshift.studies.thesis.heiser2019.study import Heiser2019Study
from reshift.studies.thesis.robustness.study import RobustnessStudy
from reshift.studies.thesis.study import ThesisStudy

STUDIES = (ThesisStudy, Heiser2019Study, LabelShiftStudy, NaturalStudy, RobustnessStudy)
