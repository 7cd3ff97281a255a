from .checking import check_report as check_report
from .dossier import Dossier as Dossier
from .dossier import FailedVerification as FailedVerification
from .formats import report_format as report_format
from .reporting import report as report
