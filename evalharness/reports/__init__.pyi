from .dossier import Dossier as Dossier
from .formats import report_format as report_format
