"""Loads a model that was saved elsewhere, in whichever format, as a scikit-learn estimator."""

import io
import os
import re
from pathlib import Path
from typing import Any

import joblib

from evalharness.core import InputError, describe
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.errors import import_extra
from evalharness.runner.fitted.adapters import MlflowModel
from evalharness.runner.fitted.onnx_models import onnx_model

FORMATS = (
    "Give a file of joblib or pickle whose classes can be imported here, one from LightGBM's or "
    "XGBoost's save_model, an .onnx file, or an MLflow model's folder."
)


def model_digest(path: Path) -> str:
    if path.is_file():
        return file_digest(path)
    if not (path / "MLmodel").is_file():
        raise InputError(f"There is no saved model at {path}. {FORMATS}")
    files = (one for one in path.rglob("*") if one.is_file() and one.suffix != ".pyc")
    return digest_of({one.relative_to(path).as_posix(): file_digest(one) for one in files})


def load_model(path: Path, content: bytes | None, is_classifier: bool) -> Any:
    """`content` is a file's bytes, and None for a folder."""
    if content is None:
        return _mlflow(path, is_classifier)
    if path.suffix.lower() == ".onnx":
        return onnx_model(content, is_classifier)
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\n", content):
        return _lightgbm(content)
    if content.lstrip().startswith(b"{"):
        return _xgboost(content)
    try:
        return joblib.load(io.BytesIO(content))
    except (KeyError, IndexError, EOFError):  # how the unpickler meets bytes that are no pickle
        raise InputError("it is cut short, or in no format that is known") from None


def _lightgbm(content: bytes) -> Any:
    # The file gives each tree's length in bytes, and LightGBM ends the process if one is wrong.
    text = re.sub(r"(?m)^tree_sizes=.*\n", "", content.decode("utf-8-sig").replace("\r\n", "\n"))
    if not re.search(r"\npandas_categorical:.*\s*\Z|\nend of parameters\s*\Z", text):
        raise InputError("it is cut short")
    return import_extra("lightgbm").Booster(model_str=text)


def _xgboost(content: bytes) -> Any:
    if b"gradient_booster" not in content:
        raise InputError("it is JSON, but not from XGBoost's save_model; a dump cannot be loaded")
    return import_extra("xgboost").Booster(model_file=bytearray(content))


def _mlflow(folder: Path, is_classifier: bool) -> Any:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    flavours = import_extra("mlflow.models", "mlflow-skinny").Model.load(folder / "MLmodel").flavors
    if "onnx" in flavours:
        return onnx_model((folder / flavours["onnx"]["data"]).read_bytes(), is_classifier)
    model = import_extra("mlflow.pyfunc", "mlflow-skinny").load_model(folder.resolve().as_uri())
    # MLflow's own wrapper gives no probabilities.
    is_known = flavours.keys() & {"sklearn", "lightgbm", "xgboost"}
    return model.get_raw_model() if is_known else MlflowModel(model)


def cannot_load(name: str, path: Path, error: Exception) -> InputError:
    advice = "" if isinstance(error.__cause__, ImportError) else f" {FORMATS}"
    return InputError(f"Cannot load {name} from {path}: {describe(error).rstrip('.')}.{advice}")
